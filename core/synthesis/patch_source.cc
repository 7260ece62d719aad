#include "core/synthesis/patch_source.h"

#include <algorithm>
#include <cmath>

#include <opencv2/imgproc.hpp>

namespace weft {

PatchSource::PatchSource(const cv::Mat4b& features, const cv::Mat& valid, int stride)
    : stride_(stride), size_(features.size()) {
  cv::Mat4b smooth;
  // This blurs less than the stride calls for, because the fine weave that leaks through keeps
  // large patches in phase.
  cv::blur(features, smooth, {(stride + 1) / 2, (stride + 1) / 2}, {0, 0});
  const cv::Size phase((size_.width + stride - 1) / stride, (size_.height + stride - 1) / stride);
  phases_ = cv::Mat4b::zeros(phase.height * stride * stride, phase.width);
  for (int y = 0; y < size_.height; ++y)
    row_starts_.push_back(((y % stride * stride * phase.height) + (y / stride)) * pitch());
  for (int x = 0; x < size_.width; ++x)
    column_starts_.push_back((x % stride * phase.height * pitch()) +
                             (x / stride * simd::kPatchChannels));
  for (int y = 0; y < size_.height; ++y) {
    for (int x = 0; x < size_.width; ++x)
      std::ranges::copy(smooth(y, x).val, phases_.ptr() + row_starts_[y] + column_starts_[x]);
  }
  cv::erode(valid.empty() ? cv::Mat1b(size_, 1) : valid, fits_, cv::Mat1b(side(), side(), 1),
            {0, 0}, 1, cv::BORDER_CONSTANT | cv::BORDER_ISOLATED, 0);
  cv::findNonZero(fits_, corners_);
}

cv::Mat4b PatchFeatures(const Raster& raster) {
  // With this standard deviation, a byte holds three deviations on each side of the mean.
  constexpr double kSpread = 40;
  // This avoids dividing by 0 for a flat image.
  constexpr double kMinSpread = 1e-3;
  cv::Mat colour = Filled(raster), grey = colour;
  if (colour.channels() == 3) {
    cv::cvtColor(colour, grey, cv::COLOR_BGR2GRAY);
  } else {
    cv::cvtColor(grey, colour, cv::COLOR_GRAY2BGR);
  }
  cv::Scalar mean, deviation;
  cv::meanStdDev(colour, mean, deviation, raster.valid);
  const double gain = kSpread / std::max(cv::norm(deviation) / std::sqrt(3), kMinSpread);

  constexpr double kContrastSigma = 1.5;
  // Without this channel the smoothest patches fit everywhere best, and would take over.
  cv::Mat contrast;
  cv::GaussianBlur(grey, contrast, {}, kContrastSigma);
  cv::GaussianBlur(cv::abs(grey - contrast), contrast, {}, kContrastSigma);
  contrast *= 1.5 * kSpread / std::max(cv::mean(contrast, raster.valid)[0], kMinSpread);

  cv::Mat merged;
  cv::merge(std::vector<cv::Mat>{((colour - mean) * gain) + cv::Scalar::all(128), contrast},
            merged);
  cv::Mat4b features;
  merged.convertTo(features, CV_8U);
  return features;
}

Raster TurnedCopies(const Raster& raster, int turns) {
  const cv::Mat pixels = Filled(raster), valid = raster.masked()
                                                     ? raster.valid != 0
                                                     : cv::Mat(cv::Mat1b(pixels.size(), 255));
  std::vector<cv::Mat> copies(turns), masks(turns);
  const int width = static_cast<int>(std::hypot(raster.width(), raster.height())) + 2;
  const cv::Point2f centre = cv::Point2f(pixels.size() - cv::Size(1, 1)) / 2;
  for (int turn = 0; turn < turns; ++turn) {
    const float degrees = 360.0F * static_cast<float>(turn) / static_cast<float>(turns);
    const cv::Rect box = cv::RotatedRect(centre, pixels.size(), degrees).boundingRect();
    cv::Mat1d transform = cv::getRotationMatrix2D(centre, degrees, 1);
    transform(0, 2) -= box.x;
    transform(1, 2) -= box.y;
    cv::warpAffine(pixels, copies[turn], transform, {width, box.height}, cv::INTER_LANCZOS4,
                   cv::BORDER_REFLECT);
    cv::warpAffine(valid, masks[turn], transform, {width, box.height}, cv::INTER_LINEAR);
  }
  Raster stacked;
  cv::vconcat(copies, stacked.pixels);
  cv::vconcat(masks, stacked.valid);
  stacked.valid = stacked.valid == 255;
  return stacked;
}

}  // namespace weft
