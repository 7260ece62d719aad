// Decimated wavelet transforms with periodic borders, for any size of image.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "core/simd/planes.h"
#include "core/tensor/filter.h"

namespace weft {

enum class Wavelet : std::uint8_t { kDb4, kDb5, kDualTree };

// The low-pass and high-pass filters of one level.
struct FilterBank {
  // `level` counts from 0. The dual tree has trees 0 and 1, and the others only 0.
  static FilterBank Of(Wavelet wavelet, int level, int tree);

  Taps low, high;  // Both have the same reach.
};

// Computes one level of a separable transform. The bands are low in both axes, then high in x, in y
// and in both. An odd side is first made even by repeating its last sample, as PyWavelets'
// periodization does.
std::array<simd::Planes, 4> Analyse(const simd::Planes& plane, const FilterBank& along_x,
                                    const FilterBank& along_y);

struct Subband {
  simd::Planes real, imaginary;  // The second is empty unless the transform is complex.
};

// Returns the detail subbands of each level, finest first. A level has three orientations, or six
// for the dual tree.
std::vector<std::vector<Subband>> Decompose(const simd::Planes& plane, Wavelet wavelet, int levels);

constexpr int OrientationsOf(Wavelet wavelet) { return wavelet == Wavelet::kDualTree ? 6 : 3; }

}  // namespace weft
