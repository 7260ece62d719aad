// The exemplar as a stock of patches.
#pragma once

#include <cstdint>
#include <vector>

#include <opencv2/core.hpp>

#include "core/image/raster.h"
#include "core/simd/patch.h"

namespace weft {

// Patches are always 8 x 8 samples, and `stride` pixels between them sets their scale. The picture
// is kept once for each phase of that stride, so a coarse patch can start at any pixel.
class PatchSource {
 public:
  // `features` is from PatchFeatures, and `valid` may be empty.
  PatchSource(const cv::Mat4b& features, const cv::Mat& valid, int stride);

  int stride() const { return stride_; }
  int side() const { return simd::kPatchSide * stride_; }
  cv::Size size() const { return size_; }

  // The corners of the patches that lie wholly on valid pixels.
  const std::vector<cv::Point>& corners() const { return corners_; }
  bool Holds(cv::Point corner) const {
    return corner.inside({{}, fits_.size()}) && fits_(corner) != 0;
  }

  // The sample at `pixel`. Those that follow it are `stride` pixels to the right, and `pitch` bytes
  // on lies the one `stride` pixels down.
  const std::uint8_t* At(cv::Point pixel) const {
    return phases_.ptr() + row_starts_[pixel.y] + column_starts_[pixel.x];
  }
  std::ptrdiff_t pitch() const { return static_cast<std::ptrdiff_t>(phases_.step); }

 private:
  int stride_;
  cv::Size size_;
  cv::Mat4b phases_;
  std::vector<std::ptrdiff_t> row_starts_, column_starts_;
  cv::Mat1b fits_;
  std::vector<cv::Point> corners_;
};

// What patches are compared on: three colours and the local contrast, scaled to a fixed spread so
// that a dim or deep image is treated like any other.
cv::Mat4b PatchFeatures(const Raster& raster);

// Copies of `raster` turned to `turns` even angles over a full turn, one below the other.
Raster TurnedCopies(const Raster& raster, int turns);

}  // namespace weft
