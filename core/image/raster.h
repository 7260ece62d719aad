// An image as signatures see it.
#pragma once

#include <cstdint>
#include <optional>

#include <opencv2/core/mat.hpp>

#include "core/image/georeference.h"

namespace weft {

// Copies share their pixels, as copies of a cv::Mat do.
struct Raster {
  // The pixels are grey or blue-green-red, in bytes or floats, on a scale of 0 to 255 either way.
  cv::Mat pixels;
  // Holds one byte per pixel, which is non-zero where the pixel counts. It is empty when every
  // pixel does. An invalid pixel may hold any value, NaN included.
  cv::Mat valid;

  std::optional<Georeference> geo;

  int width() const { return pixels.cols; }
  int height() const { return pixels.rows; }
  bool masked() const { return !valid.empty(); }
};

std::int64_t ValidPixels(const Raster& raster);

// Returns the pixels as floats, with the mean of the valid ones in place of the others.
cv::Mat Filled(const Raster& raster);

// Returns the part of `raster` inside `box`, which must lie within it. No pixel is copied.
Raster Crop(const Raster& raster, const cv::Rect& box);

// Returns the smallest crop that holds every valid pixel, without a mask if none is needed. It has
// no pixels if none is valid.
Raster Trim(const Raster& raster);

}  // namespace weft
