#include "core/inspect/class_colours.h"

#include <algorithm>

#include <absl/strings/numbers.h>
#include <opencv2/imgproc.hpp>

namespace weft {

// The golden angle is 0.382 of a turn, and OpenCV's full circle of hues has 256 steps.
constexpr int kGoldenAngle = 98;

GeoTiffStyle ClassMapStyle(const std::vector<std::string>& labels, int values) {
  GeoTiffStyle style{.nodata = values - 1, .band_names = {"class"}};
  cv::Mat3b colours(1, values, cv::Vec3b(0, 0, 128));
  for (int c = 0; c < std::ssize(labels); ++c) {
    // Hues a golden angle apart stay distinct however many there are.
    colours(c) = cv::Vec3b(c * kGoldenAngle % 256, c % 2 == 0 ? 230 : 170, c % 3 == 0 ? 245 : 205);
    style.metadata.emplace_back(fmt::format("CLASS_{}", c), labels[c]);
  }
  cv::cvtColor(colours, colours, cv::COLOR_HSV2BGR_FULL);
  style.palette.assign(colours.begin(), colours.end());
  // A scribbled class is named for its colour, and keeps it.
  for (int c = 0; c < std::ssize(labels); ++c) {
    if (int rgb = 0; labels[c].size() == 7 && labels[c][0] == '#' &&
                     absl::SimpleHexAtoi(labels[c].substr(1), &rgb))
      style.palette[c] = cv::Vec3b(rgb & 255, (rgb >> 8) & 255, rgb >> 16);
  }
  return style;
}

cv::Mat3b Overlay(const cv::Mat3b& picture, const cv::Mat1b& labels,
                  const std::vector<cv::Vec3b>& palette) {
  cv::Mat3b overlay(labels.size());
  std::ranges::transform(labels, overlay.begin(), [&](int label) { return palette[label]; });
  cv::addWeighted(picture, 0.6, overlay, 0.4, 0, overlay);
  cv::Mat range;
  cv::morphologyEx(labels, range, cv::MORPH_GRADIENT, cv::Mat1b(2, 2, 1));
  overlay.setTo(cv::Scalar::all(255), range != 0);
  return overlay;
}

}  // namespace weft
