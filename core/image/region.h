// The part of an image that a signature is taken from.
#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/image/image_reader.h"

namespace weft {

inline constexpr int kMaxPolygonVertices = 100000;

// A pixel is inside if its centre is within an odd number of rings, so a ring in a ring is a hole.
struct Polygon {
  std::vector<std::vector<cv::Point2d>> rings;
  // In pixels unless this is set. Then the points are in the system with that EPSG code, or for 0
  // in whichever of WGS 84 and the image's own puts them on the image.
  std::optional<int> epsg;
};

// An image file of the same size. Pixels that are neither black nor transparent are inside.
struct MaskFile {
  std::string bytes;
};

using Region = std::variant<std::monostate, cv::Rect, Polygon, MaskFile>;

// A region as it falls on one image.
struct Cutout {
  // Reads no pixel of the image.
  static absl::StatusOr<Cutout> Of(const Region& region, const ImageInfo& image);

  absl::StatusOr<Raster> Read(ImageReader& reader) const;

  cv::Rect window;
  cv::Mat inside;  // Over the window. Empty if all of it is.
};

}  // namespace weft
