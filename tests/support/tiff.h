// Writes the many kinds of TIFF that users have.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <opencv2/core/mat.hpp>

namespace weft::test {

struct TiffKind {
  std::vector<std::string> options;  // GDAL's creation options.
  std::optional<double> nodata;
  // If set, the image lies in UTM zone 31 north, with its corner at kEasting, kNorthing.
  double pixel_size = 0;
  bool grey_palette = false;
  std::string driver = "GTiff";
  std::string overview_file;
};

inline constexpr double kEasting = 500000, kNorthing = 5000000;

// Three or four channels are taken as OpenCV orders them, and stored with red first.
std::string Tiff(const cv::Mat& picture, const TiffKind& kind = {});

}  // namespace weft::test
