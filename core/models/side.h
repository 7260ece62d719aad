// The three kinds of barycentre.
#pragma once

#include <cstdint>

namespace weft {

// Which sum over the models p the centre c makes least.
enum class Side : std::uint8_t {
  kLeft,       // KL(c || p)
  kRight,      // KL(p || c)
  kSymmetric,  // Both: the Jeffrey divergence.
};

}  // namespace weft
