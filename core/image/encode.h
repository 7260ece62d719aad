// Encodes rasters as image files in memory.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"
#include "core/image/raster.h"

namespace weft {

// Returns the bytes of a file. `extension` must name a format that OpenCV writes, such as ".png".
std::string Encode(const cv::Mat& picture, const std::string& extension);

// Returns the raster at `size` in 8-bit colour, with invalid pixels black. The contrast of an image
// of more than 8 bits is stretched.
cv::Mat3b ForDisplay(const Raster& raster, cv::Size size);

// Returns a JPEG of at most `side` x `side` pixels.
std::string Thumbnail(const Raster& raster, int side = 128);

// Returns the size with the same shape that fits in `side` x `side`, or `size` itself if it fits.
cv::Size FitWithin(cv::Size size, int side);

// What a GeoTIFF holds beside its samples.
struct GeoTiffStyle {
  std::optional<Georeference> geo;
  std::optional<double> nodata;
  std::vector<std::string> band_names;
  std::vector<cv::Vec3b> palette;  // Each colour is blue, green, red.
  std::vector<std::pair<std::string, std::string>> metadata;
};

// Builds a GeoTIFF in memory, one part at a time. Integer samples are compressed as they come. It
// is not thread-safe, and its copies share one file.
class GeoTiffWriter {
 public:
  // `type` is an OpenCV type whose samples are bytes, 16-bit words or floats.
  static absl::StatusOr<GeoTiffWriter> Create(cv::Size size, int type, const GeoTiffStyle& style);

  // Writes `part`, which has the file's type, with its top left pixel at `corner`.
  absl::Status Write(const cv::Mat& part, cv::Point corner);
  // Closes the file and returns its bytes. Nothing may be written afterwards.
  std::string Finish();

 private:
  struct File;

  std::shared_ptr<File> file_;
};

// Encodes a whole picture, with one band for each channel, in order.
absl::StatusOr<std::string> EncodeGeoTiff(const cv::Mat& bands, const GeoTiffStyle& style);

}  // namespace weft
