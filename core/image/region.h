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
  // The points are in pixels unless this is set. Then they are in the system with that EPSG code,
  // or for 0 in whichever of WGS 84 and the image's own puts them on the image.
  std::optional<int> epsg;
};

// An image file of the same size as the image. Pixels that are neither black nor transparent are
// inside the region.
struct MaskFile {
  std::string bytes;
};

// The empty alternative stands for the whole image.
using Region = std::variant<std::monostate, cv::Rect, Polygon, MaskFile>;

// A region as it falls on one image.
struct Cutout {
  // Places `region` on the image without reading any of the image's pixels. Fails if the region is
  // malformed or covers no pixel, or if a rectangle does not lie within the image.
  static absl::StatusOr<Cutout> Of(const Region& region, const ImageInfo& image);

  // Reads the window, and masks the pixels outside the region.
  absl::StatusOr<Raster> Read(ImageReader& reader) const;

  cv::Rect window;
  cv::Mat inside;  // A mask over the window, which is empty if all of it is inside.
};

}  // namespace weft
