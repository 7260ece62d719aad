// The single band in which texture is measured.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "core/image/raster.h"
#include "core/simd/planes.h"

namespace weft {

struct GreyImage {
  simd::Planes samples;  // 0 where a pixel is not valid.
  simd::Planes valid;    // 1 or 0. Empty when every pixel is valid.

  // Red minus green, and yellow minus blue, if they were asked for and the image has colour.
  std::vector<simd::Planes> opponents;

  int width() const { return samples.columns(); }
  int height() const { return samples.rows(); }
  bool masked() const { return !valid.empty(); }
};

// Sees one row as grey, red minus green, and yellow minus blue, with its validity or null.
using OpponentRowVisitor =
    std::function<void(std::span<const float* const> channels, const float* valid)>;

// `visit`, if given, sees each row's colour while it is in cache.
GreyImage ToGrey(const Raster& raster, const OpponentRowVisitor& visit = nullptr,
                 bool with_opponents = false);

// A cv::Mat that points into `planes`.
cv::Mat AsMat(const simd::Planes& planes);

}  // namespace weft
