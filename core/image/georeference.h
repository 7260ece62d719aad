// Where an image lies on the Earth.
#pragma once

#include <array>
#include <optional>
#include <string>

#include <opencv2/core/types.hpp>

namespace weft {

struct Georeference {
  static constexpr int kWgs84 = 4326;

  bool Invertible() const;

  // Pixel coordinates have their origin at the top left corner of the top left pixel.
  cv::Point2d ToMap(cv::Point2d pixel) const {
    return {transform[0] + (pixel.x * transform[1]) + (pixel.y * transform[2]),
            transform[3] + (pixel.x * transform[4]) + (pixel.y * transform[5])};
  }

  cv::Point2d ToPixel(cv::Point2d map) const;

  // Both give nothing if there is no way between the two systems there. Longitude comes first.
  std::optional<cv::Point2d> ToLonLat(cv::Point2d pixel) const;
  std::optional<cv::Point2d> ToPixel(cv::Point2d position, int epsg) const;

  // The side of a square of a pixel's area, in metres. 0 if the coordinate system is not known.
  double PixelSize() const;

  // For a grid that starts at `corner`, and whose pixels are `scale` of these wide and high.
  Georeference Resampled(cv::Point2d corner, cv::Size2d scale) const {
    const cv::Point2d origin = ToMap(corner);
    return {{origin.x, transform[1] * scale.width, transform[2] * scale.height, origin.y,
             transform[4] * scale.width, transform[5] * scale.height},
            crs};
  }

  std::array<double, 6> transform;  // In GDAL's order.
  std::string crs;                  // As WKT. Empty if the file names none.
};

}  // namespace weft
