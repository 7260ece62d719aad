// Says where an image lies on the Earth.
#pragma once

#include <array>
#include <optional>
#include <string>

#include <opencv2/core/types.hpp>

namespace weft {

// An affine map from pixels to a coordinate system. Several threads may use one at once.
struct Georeference {
  // This is the EPSG code of longitude and latitude in WGS 84.
  static constexpr int kWgs84 = 4326;

  // Returns whether the transform has a finite inverse, which both forms of ToPixel need.
  bool Invertible() const;

  // Pixel coordinates have their origin at the top left corner of the top left pixel.
  cv::Point2d ToMap(cv::Point2d pixel) const {
    return {transform[0] + (pixel.x * transform[1]) + (pixel.y * transform[2]),
            transform[3] + (pixel.x * transform[4]) + (pixel.y * transform[5])};
  }

  cv::Point2d ToPixel(cv::Point2d map) const;

  // These convert to WGS 84, and from the system with the code `epsg`. Both return nothing if the
  // point cannot be converted. Longitude comes first.
  std::optional<cv::Point2d> ToLonLat(cv::Point2d pixel) const;
  std::optional<cv::Point2d> ToPixel(cv::Point2d position, int epsg) const;

  // Returns the side, in metres, of a square with a pixel's area, or 0 if the coordinate system is
  // not known.
  double PixelSize() const;

  // Returns the georeference of a grid that starts at `corner`, and whose pixels are `scale` of
  // these pixels wide and high.
  Georeference Resampled(cv::Point2d corner, cv::Size2d scale) const {
    const cv::Point2d origin = ToMap(corner);
    return {{origin.x, transform[1] * scale.width, transform[2] * scale.height, origin.y,
             transform[4] * scale.width, transform[5] * scale.height},
            crs};
  }

  std::array<double, 6> transform;  // The coefficients are in GDAL's order.
  std::string crs;                  // The system as WKT, or empty if the file names none.
};

}  // namespace weft
