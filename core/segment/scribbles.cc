#include "core/segment/scribbles.h"

#include <algorithm>
#include <map>

#include <absl/container/flat_hash_map.h>

#include "core/segment/segmentation.h"

namespace weft {

absl::StatusOr<Scribbles> Scribbles::Of(const Raster& painted) {
  if (painted.pixels.depth() != CV_8U)
    return InvalidArgument("scribbles must have 8 bits a sample");
  const int channels = painted.pixels.channels();
  const auto colour_at = [&](int y, int x) {
    if (painted.masked() && painted.valid.at<std::uint8_t>(y, x) == 0) return 0;
    const auto* pixel = painted.pixels.ptr<std::uint8_t>(y, x);
    return (pixel[channels - 1] << 16) | (pixel[channels / 2] << 8) | pixel[0];
  };
  // The soft edge of a stroke is no class of its own: it lies between two other colours.
  const auto is_solid = [&](int y, int x) {
    const int own = colour_at(y, x);
    int other = own;
    for (int v = std::max(y - 1, 0); v < std::min(y + 2, painted.height()); ++v) {
      for (int u = std::max(x - 1, 0); u < std::min(x + 2, painted.width()); ++u) {
        const int colour = colour_at(v, u);
        if (other == own) other = colour;
        if (colour != own && colour != other) return false;
      }
    }
    return true;
  };
  absl::flat_hash_map<int, std::size_t> counts;
  for (int y = 0; y < painted.height(); ++y) {
    for (int x = 0; x < painted.width(); ++x) {
      if (const int colour = colour_at(y, x); colour != 0 && is_solid(y, x)) ++counts[colour];
    }
  }
  absl::erase_if(counts,
                 [&](const auto& count) { return 2 * count.second > painted.pixels.total(); });
  std::size_t paint = 0;
  for (const auto& count : counts) paint += count.second;
  std::map<int, int> label_of;
  for (const auto& [colour, count] : counts) {
    if (100 * count >= paint) label_of[colour] = 0;
  }
  if (label_of.size() < 2 || label_of.size() > kMaxSegmentClasses) {
    return InvalidArgument(
        "the scribbles have {} colours, and need 2 to {}; paint solid strokes on a black or "
        "transparent PNG",
        label_of.size(), kMaxSegmentClasses);
  }
  Scribbles scribbles{.labels = cv::Mat1b(painted.pixels.size(), kNoLabel)};
  for (auto& [colour, label] : label_of) {
    label = static_cast<int>(scribbles.names.size());
    scribbles.names.push_back(fmt::format("#{:06x}", colour));
  }
  for (int y = 0; y < painted.height(); ++y) {
    for (int x = 0; x < painted.width(); ++x) {
      if (const auto found = label_of.find(colour_at(y, x)); found != label_of.end())
        scribbles.labels(y, x) = found->second;
    }
  }
  return scribbles;
}

}  // namespace weft
