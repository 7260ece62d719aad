// Holds the exemplar in a form from which patches can be read quickly.
#pragma once

#include <cstdint>
#include <vector>

#include <opencv2/core.hpp>

#include "core/image/raster.h"
#include "core/simd/patch.h"

namespace weft {

// Patches are always 8 x 8 samples, and `stride` pixels between them sets their scale. The picture
// is kept once for each phase of that stride, so a coarse patch can start at any pixel. It is
// immutable, so threads may share it.
class PatchSource {
 public:
  // `features` comes from PatchFeatures. An empty `valid` means that every pixel is valid.
  PatchSource(const cv::Mat4b& features, const cv::Mat& valid, int stride);

  int stride() const { return stride_; }
  int side() const { return simd::kPatchSide * stride_; }
  cv::Size size() const { return size_; }

  // Returns the top left corners of the patches that lie wholly on valid pixels.
  const std::vector<cv::Point>& corners() const { return corners_; }
  bool Holds(cv::Point corner) const {
    return corner.inside({{}, fits_.size()}) && fits_(corner) != 0;
  }

  // Returns the sample at `pixel`. The next in memory is `stride` pixels to the right, and the one
  // `pitch` bytes on is `stride` pixels down.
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

// Returns what patches are compared on, which is three colours and the local contrast. They are
// scaled to a fixed spread, so that a dim or deep image is treated like any other.
cv::Mat4b PatchFeatures(const Raster& raster);

// Returns copies of `raster` turned to `turns` even angles over a full turn, one below the other.
Raster TurnedCopies(const Raster& raster, int turns);

}  // namespace weft
