// Distances between small patches of four-channel pixels.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace weft::simd {

inline constexpr int kPatchSide = 8, kPatchChannels = 4;
inline constexpr int kPatchRow = kPatchSide * kPatchChannels;

// The samples that patches are compared with, and the weight of each, row by row with the channels
// interleaved.
struct PatchTarget {
  std::array<float, kPatchSide * kPatchRow> values, weights;
};

// Writes the weighted sum of squared differences from `target` of the patch at each of `sources`,
// whose rows are `pitch` bytes apart.
void PatchDistances(const PatchTarget& target, std::span<const std::uint8_t* const> sources,
                    std::ptrdiff_t pitch, float* out);

}  // namespace weft::simd
