// Distances between small patches of four-channel pixels.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace weft::simd {

inline constexpr int kPatchSide = 8, kPatchChannels = 4;
inline constexpr int kPatchRow = kPatchSide * kPatchChannels;

struct PatchTarget {
  std::array<float, kPatchSide * kPatchRow> values, weights;
};

// The weighted sum of squared differences to the patch at each of `sources`, whose rows are `pitch`
// bytes apart.
void PatchDistances(const PatchTarget& target, std::span<const std::uint8_t* const> sources,
                    std::ptrdiff_t pitch, float* out);

}  // namespace weft::simd
