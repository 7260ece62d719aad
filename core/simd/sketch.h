// Squared distances from a query in floats to sketches in 16-bit codes.
#pragma once

#include <cstdint>
#include <span>

namespace weft::simd {

// A panel holds the first kHead coordinates of kPanel points, one coordinate after the other.
inline constexpr int kHead = 16, kPanel = 32;

// Returns a mask with a bit for each point of `panel` whose squared distance is within `limit`.
std::uint32_t PanelWithin(const float* query, const std::int16_t* panel, float limit);

// Writes the squared distance to the nearest point of each box. `low` and `high` hold the boxes'
// corners, in `panels` panels each.
void BoxDistances(const float* query, const std::int16_t* low, const std::int16_t* high, int panels,
                  float* out);

// Writes the squared distance to each of the `chosen` sketches. `codes` holds all sketches one
// after the other, and `size`, the length of each, must be a multiple of 16.
void CodeDistances(const float* query, const std::int16_t* codes, int size,
                   std::span<const std::uint32_t> chosen, float* out);

}  // namespace weft::simd
