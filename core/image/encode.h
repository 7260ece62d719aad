// Rasters to files.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "core/image/raster.h"

namespace weft {

// `extension` names a format that OpenCV writes, such as ".png".
std::string Encode(const cv::Mat& picture, const std::string& extension);

// In 8-bit colour, with invalid pixels black. The contrast of a deep image is stretched.
cv::Mat3b ForDisplay(const Raster& raster, cv::Size size);

// A JPEG of at most `side` x `side`.
std::string Thumbnail(const Raster& raster, int side = 128);

// The size with the same shape that fits in `side` x `side`, or `size` itself if it does.
cv::Size FitWithin(cv::Size size, int side);

struct GeoTiffStyle {
  std::optional<Georeference> geo;
  std::optional<double> nodata;
  std::vector<std::string> band_names;
  std::vector<cv::Vec3b> palette;  // Blue, green, red.
  std::vector<std::pair<std::string, std::string>> metadata;
};

// Builds a file in memory, one part at a time. Whole numbers are compressed as they come.
class GeoTiffWriter {
 public:
  // `type` is OpenCV's, of bytes, 16-bit words or floats.
  static absl::StatusOr<GeoTiffWriter> Create(cv::Size size, int type, const GeoTiffStyle& style);

  absl::Status Write(const cv::Mat& part, cv::Point corner);
  std::string Finish();

 private:
  struct File;

  std::shared_ptr<File> file_;
};

// One band a channel, in order.
absl::StatusOr<std::string> EncodeGeoTiff(const cv::Mat& bands, const GeoTiffStyle& style);

}  // namespace weft
