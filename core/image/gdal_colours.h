// Works out what a GDAL dataset's bands mean, and turns them into grey or colour.
#pragma once

#include <optional>
#include <vector>

#include "core/image/gdal.h"
#include "core/image/image_reader.h"

namespace weft {

class GdalColours {
 public:
  // Fails on complex samples, on too many bands, or if `options` ask for a band that is not there.
  static absl::StatusOr<GdalColours> Of(GDALDataset& dataset, const ReadOptions& options);

  // The caller must read these bands, numbered from 1, at `depth()`, which is CV_8U or CV_32F.
  const std::vector<int>& bands() const { return bands_; }
  int depth() const { return depth_; }
  // Only the `kind` and the `full_range` of the result are set.
  const ImageInfo& info() const { return info_; }

  // Makes a raster and its mask from one plane for each of `bands()`.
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
  BandPlan plan_;  // Its numbers are indexes into `bands_`.
  std::optional<int> alpha_;
  // True if there is a fourth band beside red, green and blue that the file does not explain. Where
  // it is all white, it is an alpha band that its writer forgot to declare.
  bool spare_band_ = false;
  std::vector<double> nodata_;  // Holds one value per plane, or is empty.
  bool nodata_in_all_bands_ = false;
  std::vector<cv::Vec4b> palette_;  // Each entry is red, green, blue, alpha.
};

}  // namespace weft
