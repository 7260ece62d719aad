// Classes that a user has painted over an image.
#pragma once

#include <string>
#include <vector>

#include "base/status.h"
#include "core/image/raster.h"

namespace weft {

struct Scribbles {
  // Each colour is a class. Black, transparency and a colour that covers over half the picture are
  // the background. Colours with under 1 % of the paint are the soft edges of strokes.
  static absl::StatusOr<Scribbles> Of(const Raster& painted);

  std::vector<std::string> names;  // Such as "#ff0000", in sorted order.
  cv::Mat1b labels;                // kNoLabel where nothing is painted.
};

}  // namespace weft
