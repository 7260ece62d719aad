// Converts a raster to the single band in which texture is measured.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/image/raster.h"
#include "core/simd/planes.h"

namespace weft {

struct GreyImage {
  simd::Planes samples;  // A pixel that is not valid holds 0.
  simd::Planes valid;    // Holds 1 or 0, and is empty when every pixel is valid.

  // Holds red minus green, and yellow minus blue, if they were asked for and the image has colour.
  std::vector<simd::Planes> opponents;

  int width() const { return samples.columns(); }
  int height() const { return samples.rows(); }
  bool masked() const { return !valid.empty(); }
};

// Receives one row as grey, red minus green, and yellow minus blue. `valid` is null if the image
// has no mask.
using OpponentRowVisitor =
    std::function<void(std::span<const float* const> channels, const float* valid)>;

// Converts `raster`. If `visit` is given, it sees each row's colour, from the top down, while the
// row is in cache.
GreyImage ToGrey(const Raster& raster, const OpponentRowVisitor& visit = nullptr,
                 bool with_opponents = false);

// Returns a view of `planes`, which must outlive it. Writing to the view changes them.
cv::Mat AsMat(const simd::Planes& planes);

}  // namespace weft
