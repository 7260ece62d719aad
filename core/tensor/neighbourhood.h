// The shapes in which neighbouring tensors are modelled together (Rosu, figure 2.17).
#pragma once

#include <cstdint>
#include <vector>

#include <opencv2/core/types.hpp>

namespace weft {

// The couple and both half shapes are causal: they hold only sites that a raster scan has passed.
enum class Shape : std::uint8_t { kNone, kCouple, kHalfCross, kCross, kHalfSquare, kSquare };

// Returns the neighbours' offsets, without the centre. `size` is the odd side of the shape in
// sites, and `spacing` the pixels between them. The shape is turned by `angle`, to the nearest
// pixels.
std::vector<cv::Point> Neighbours(Shape shape, int size, double spacing, double angle = 0);

}  // namespace weft
