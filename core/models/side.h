// The three kinds of barycentre.
#pragma once

#include <cstdint>

namespace weft {

// Says which divergence, summed over the models p, the centre c minimises.
enum class Side : std::uint8_t {
  kLeft,       // KL(c || p)
  kRight,      // KL(p || c)
  kSymmetric,  // The sum of both, which is the Jeffrey divergence.
};

}  // namespace weft
