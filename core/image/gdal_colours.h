// What a GDAL dataset's bands mean, and how they become grey or colour.
#pragma once

#include <optional>
#include <vector>

#include "core/image/gdal.h"
#include "core/image/image_reader.h"

namespace weft {

class GdalColours {
 public:
  static absl::StatusOr<GdalColours> Of(GDALDataset& dataset, const ReadOptions& options);

  // The bands to read, from 1, and whether as bytes or as floats.
  const std::vector<int>& bands() const { return bands_; }
  int depth() const { return depth_; }
  // Only its kind and its range are set.
  const ImageInfo& info() const { return info_; }

  // From one plane for each of `bands()`.
  Raster Combine(std::vector<cv::Mat> planes) const;

 private:
  enum class Model : std::uint8_t { kPlain, kMinIsWhite, kPalette, kCmyk, kLogLuv };

  void ReadDepth(GDALRasterBand& band);
  // Returns the bands that hold colour, from 0, once the model has made red, green and blue.
  std::vector<int> ReadModel(GDALDataset& dataset, const ReadOptions& options);
  void ReadNodata(GDALDataset& dataset);
  cv::Mat Validity(const std::vector<cv::Mat>& planes) const;

  Model model_ = Model::kPlain;
  ImageInfo info_;
  int depth_ = CV_8U;
  bool signed_bytes_ = false;
  std::vector<int> bands_;
  BandPlan plan_;  // Into the planes.
  std::optional<int> alpha_;
  // A fourth band beside red, green and blue that the file does not explain. Where it is all
  // white, it is an alpha that its writer forgot to declare.
  bool spare_band_ = false;
  std::vector<double> nodata_;  // One a plane, or none.
  bool nodata_in_all_bands_ = false;
  std::vector<cv::Vec4b> palette_;  // Red, green, blue, alpha.
};

}  // namespace weft
