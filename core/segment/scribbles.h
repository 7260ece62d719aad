// Classes that a user has painted over an image.
#pragma once

#include <string>
#include <vector>

#include "base/status.h"
#include "core/image/raster.h"

namespace weft {

struct Scribbles {
  // Reads an 8-bit picture in which each colour is a class. Black, transparency and a colour that
  // covers over half the picture are the background. Colours with under 1 % of the paint are the
  // soft edges of strokes. Fails unless there are from 2 to kMaxSegmentClasses classes.
  static absl::StatusOr<Scribbles> Of(const Raster& painted);

  std::vector<std::string> names;  // The colours, such as "#ff0000", in sorted order.
  // Each pixel is an index into `names`, or kNoLabel where nothing is painted.
  cv::Mat1b labels;
};

}  // namespace weft
