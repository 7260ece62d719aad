#include "core/image/tiling.h"

#include <algorithm>

namespace weft {
namespace {

std::vector<int> Starts(int extent, int tile, int stride, int offset, int count) {
  std::vector<int> starts(count);
  for (int i = 0; i < count; ++i) starts[i] = std::clamp((i * stride) + offset, 0, extent - tile);
  return starts;
}

}  // namespace

Tiling Tiling::Covering(cv::Size scene, int tile, int stride) {
  Tiling tiling;
  tiling.tile_ = {std::min(tile, scene.width), std::min(tile, scene.height)};
  const auto along = [&](int extent, int side) {
    return Starts(extent, side, stride, 0, ((extent - side + stride - 1) / stride) + 1);
  };
  tiling.xs_ = along(scene.width, tiling.tile_.width);
  tiling.ys_ = along(scene.height, tiling.tile_.height);
  return tiling;
}

Tiling Tiling::AroundCells(cv::Size scene, int tile, int stride) {
  Tiling tiling = Covering(scene, tile, stride);
  const auto along = [&](int extent, int side) {
    return Starts(extent, side, stride, (stride - side) / 2, (extent + stride - 1) / stride);
  };
  tiling.xs_ = along(scene.width, tiling.tile_.width);
  tiling.ys_ = along(scene.height, tiling.tile_.height);
  return tiling;
}

cv::Rect Tiling::Owned(cv::Point tile) const {
  const auto border = [](const std::vector<int>& starts, int side, int i) {
    if (i == 0) return 0;
    return i == std::ssize(starts) ? starts.back() + side : (starts[i - 1] + side + starts[i]) / 2;
  };
  const auto corner = [&](cv::Point at) {
    return cv::Point(border(xs_, tile_.width, at.x), border(ys_, tile_.height, at.y));
  };
  return {corner(tile), corner(tile + cv::Point(1, 1))};
}

std::vector<cv::Rect> Tiling::Spans() const {
  constexpr int kSpanPixels = 6 << 20;
  const int widest = kSpanPixels / tile_.height;
  std::vector<cv::Rect> spans;
  for (int y = 0; y < grid().height; ++y) {
    for (int first = 0, x = 1; x <= grid().width; ++x) {
      if (x < grid().width && xs_[x] + tile_.width - xs_[first] <= widest) continue;
      spans.emplace_back(first, y, x - first, 1);
      first = x;
    }
  }
  return spans;
}

}  // namespace weft
