// Converts interleaved pixels to planar grey and opponent colours.
#pragma once

#include <cstdint>

namespace weft::simd {

struct OpponentRows {
  float* grey;         // Rec. 601 luma.
  float* red_green;    // R - G.
  float* yellow_blue;  // (R + G) / 2 - B.
};

// Converts `count` pixels of one channel, or of three in blue, green, red order. One channel
// writes only `grey`. Reads nothing past the last pixel.
void ToOpponent(const std::uint8_t* pixels, int channels, int count, const OpponentRows& out);
void ToOpponent(const float* pixels, int channels, int count, const OpponentRows& out);

}  // namespace weft::simd
