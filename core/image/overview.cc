#include "core/image/overview.h"

#include <opencv2/imgproc.hpp>

#include "core/image/encode.h"

namespace weft {

// The picture's size is capped, so that its memory does not grow with the scene.
constexpr int kMaxSide = 2048;

Overview::Overview(cv::Size scene) : scene_(scene), size_(FitWithin(scene, kMaxSide)) {}

void Overview::Add(const Raster& part, const cv::Rect& window) {
  const auto shrunk = [&](cv::Point2l at) {
    return cv::Point(
        cv::Point2l(at.x * size_.width / scene_.width, at.y * size_.height / scene_.height));
  };
  const cv::Rect place(shrunk(window.tl()), shrunk(window.br()));
  if (picture_.pixels.empty())
    picture_ = {.pixels = cv::Mat::zeros(size_, part.pixels.type()),
                .valid = cv::Mat::zeros(size_, CV_8U)};
  if (place.empty()) return;
  cv::resize(part.pixels, picture_.pixels(place), place.size(), 0, 0, cv::INTER_NEAREST);
  cv::resize(part.masked() ? part.valid : cv::Mat(1, 1, CV_8U, 255), picture_.valid(place),
             place.size(), 0, 0, cv::INTER_NEAREST);
}

}  // namespace weft
