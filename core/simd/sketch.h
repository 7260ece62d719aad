// Squared distances from a query in floats to sketches in 16-bit codes.
#pragma once

#include <cstdint>
#include <span>

namespace weft::simd {

// A panel holds the first kHead coordinates of kPanel points, one coordinate after the other.
inline constexpr int kHead = 16, kPanel = 32;

// To each point of one panel. Returns a bit for each that is within `limit`.
std::uint32_t PanelWithin(const float* query, const std::int16_t* panel, float limit);

// To the nearest point of each box of `panels` panels, from those of their low and high corners.
void BoxDistances(const float* query, const std::int16_t* low, const std::int16_t* high, int panels,
                  float* out);

// To each of the `chosen` sketches, which lie one after the other. `size` is a multiple of 16.
void CodeDistances(const float* query, const std::int16_t* codes, int size,
                   std::span<const std::uint32_t> chosen, float* out);

}  // namespace weft::simd
