#include "core/image/region.h"

#include <algorithm>
#include <cmath>

#include <opencv2/imgproc.hpp>

#include "base/image_format.h"

namespace weft {
namespace {

using Rings = std::vector<std::vector<cv::Point2d>>;

// Returns the first pixel whose centre is at or past `position`, kept within [0, extent].
int FirstPixel(double position, int extent) {
  return static_cast<int>(std::clamp<double>(std::ceil(position - 0.5), 0, extent));
}

cv::Rect Bounds(const Rings& rings, cv::Size size) {
  cv::Point low(size), high;
  for (const auto& ring : rings) {
    for (const cv::Point2d& point : ring) {
      const cv::Point pixel(FirstPixel(point.x, size.width), FirstPixel(point.y, size.height));
      low = {std::min(low.x, pixel.x), std::min(low.y, pixel.y)};
      high = {std::max(high.x, pixel.x), std::max(high.y, pixel.y)};
    }
  }
  return {low, cv::Size(high - low)};
}

// OpenCV's fillPoly also takes every pixel that the outline touches, which would widen a region.
cv::Mat Fill(const Rings& rings, const cv::Rect& window) {
  cv::Mat1b flips = cv::Mat1b::zeros(window.height, window.width + 1);
  for (const auto& ring : rings) {
    for (std::size_t i = 0; i < ring.size(); ++i) {
      const cv::Point2d a = ring[i] - cv::Point2d(window.tl()),
                        b = ring[(i + 1) % ring.size()] - cv::Point2d(window.tl());
      for (int y = FirstPixel(std::min(a.y, b.y), window.height);
           y < FirstPixel(std::max(a.y, b.y), window.height); ++y) {
        flips(y, FirstPixel(a.x + ((y + 0.5 - a.y) * (b.x - a.x) / (b.y - a.y)), window.width)) ^=
            255;
      }
    }
  }
  for (int y = 0; y < flips.rows; ++y) {
    for (int x = 1; x < flips.cols; ++x) flips(y, x) ^= flips(y, x - 1);
  }
  return flips.colRange(0, window.width);
}

// Converts the rings to pixels. The result is empty if any point cannot be converted.
Rings Projected(Rings rings, const Georeference& geo, int epsg) {
  for (auto& ring : rings) {
    for (cv::Point2d& point : ring) {
      const std::optional<cv::Point2d> pixel =
          epsg == 0 ? geo.ToPixel(point) : geo.ToPixel(point, epsg);
      if (!pixel) return {};
      point = *pixel;
    }
  }
  return rings;
}

absl::StatusOr<Rings> InPixels(const Polygon& polygon, const ImageInfo& image) {
  if (!polygon.epsg || (!image.geo && polygon.epsg == 0)) return polygon.rings;
  if (!image.geo)
    return InvalidArgument("the region is in EPSG:{}, and the image is not georeferenced",
                           *polygon.epsg);
  if (polygon.epsg != 0) return Projected(polygon.rings, *image.geo, *polygon.epsg);
  const Rings from_wgs84 = Projected(polygon.rings, *image.geo, Georeference::kWgs84);
  return Bounds(from_wgs84, image.size).empty() ? Projected(polygon.rings, *image.geo, 0)
                                                : from_wgs84;
}

absl::StatusOr<Cutout> CutoutOf(std::monostate /*whole*/, const ImageInfo& image) {
  return Cutout{.window = {{}, image.size}};
}

absl::StatusOr<Cutout> CutoutOf(const cv::Rect& box, const ImageInfo& image) {
  if (!box.empty() && box.x >= 0 && box.y >= 0 && box.width <= image.size.width - box.x &&
      box.height <= image.size.height - box.y) {
    return Cutout{.window = box};
  }
  return InvalidArgument(
      "the region {} x {} at {}, {} does not lie within the image, which is {} x {}", box.width,
      box.height, box.x, box.y, image.size.width, image.size.height);
}

// This refuses NaN and infinity, and keeps products of coordinates far from overflow.
constexpr double kMaxCoordinate = 1e15;

absl::StatusOr<Cutout> CutoutOf(const Polygon& polygon, const ImageInfo& image) {
  std::size_t vertices = 0;
  for (const auto& ring : polygon.rings) {
    vertices += ring.size();
    const auto sane = [](cv::Point2d point) {
      return std::abs(point.x) < kMaxCoordinate && std::abs(point.y) < kMaxCoordinate;
    };
    if (ring.size() < 3 || !std::ranges::all_of(ring, sane))
      return InvalidArgument(
          "each ring of a polygon needs at least three points, all of them numbers");
  }
  if (vertices > kMaxPolygonVertices)
    return InvalidArgument("the polygon has {} vertices, and the limit is {}", vertices,
                           kMaxPolygonVertices);
  WEFT_ASSIGN_OR_RETURN(const Rings rings, InPixels(polygon, image));
  const cv::Rect window = Bounds(rings, image.size);
  if (window.empty()) {
    return InvalidArgument(
        "the polygon covers no pixel of the image{}",
        polygon.epsg && image.geo
            ? "; it must be in WGS 84, longitude first, or in the image's own system"
            : "");
  }
  WEFT_RETURN_IF_ERROR(CheckPixelLimit(window.width, window.height));
  return Cutout{.window = window, .inside = Fill(rings, window)};
}

absl::StatusOr<Cutout> CutoutOf(const MaskFile& file, const ImageInfo& image) {
  WEFT_ASSIGN_OR_RETURN(const auto reader, About("the mask", ImageReader::Open(file.bytes, {})));
  if (const cv::Size size = reader->info().size; size != image.size) {
    return InvalidArgument("the mask is {} x {}, and the image is {} x {}", size.width, size.height,
                           image.size.width, image.size.height);
  }
  WEFT_ASSIGN_OR_RETURN(const Raster mask, About("the mask", reader->Read({{}, image.size})));
  cv::Mat black;
  constexpr int kJpegBlack = 127;
  // JPEG leaves a ripple around a painted edge, so there the darker half counts as black.
  const bool lossy = SniffImageFormat(file.bytes) == ImageFormat::kJpeg;
  cv::inRange(mask.pixels, cv::Scalar::all(0), cv::Scalar::all(lossy ? kJpegBlack : 0), black);
  cv::Mat inside = mask.masked() ? mask.valid & ~black : ~black;
  const cv::Rect window = cv::boundingRect(inside);
  if (window.empty())
    return InvalidArgument("the mask is all black or transparent; paint the region white");
  return Cutout{.window = window, .inside = inside(window)};
}

}  // namespace

absl::StatusOr<Cutout> Cutout::Of(const Region& region, const ImageInfo& image) {
  return std::visit([&](const auto& shape) { return CutoutOf(shape, image); }, region);
}

absl::StatusOr<Raster> Cutout::Read(ImageReader& reader) const {
  WEFT_ASSIGN_OR_RETURN(Raster raster, reader.Read(window));
  if (!inside.empty()) raster.valid = raster.masked() ? cv::Mat(raster.valid & inside) : inside;
  return raster;
}

}  // namespace weft
