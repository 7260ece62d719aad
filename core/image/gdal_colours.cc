#include "core/image/gdal_colours.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include <opencv2/imgproc.hpp>

namespace weft {
namespace {

std::string_view Structure(GDALMajorObject& object, const char* key) {
  const char* value = object.GetMetadataItem(key, "IMAGE_STRUCTURE");
  return value == nullptr ? "" : value;
}

// Looks up each index, and returns planes of red, green, blue and alpha.
std::vector<cv::Mat> ThroughPalette(const cv::Mat1i& indexes,
                                    const std::vector<cv::Vec4b>& palette) {
  cv::Mat4b colours(indexes.size());
  std::ranges::transform(indexes, colours.begin(), [&](int index) {
    return palette[std::clamp<int>(index, 0, std::ssize(palette) - 1)];
  });
  std::vector<cv::Mat> planes;
  cv::split(colours, planes);
  return planes;
}

// GDAL passes on libtiff's 16-bit form of Larson's encoding: log luminance, then u' and v'.
void LogLuvToLinear(std::vector<cv::Mat>& planes) {
  cv::Mat luminance;
  cv::exp((((planes[0] + 0.5) / 256) - 64) * std::log(2), luminance);
  if (planes.size() < 3) {
    planes[0] = luminance;
    return;
  }
  const cv::Mat u = planes[1] / 32768, v = planes[2] / 32768, scale = luminance / (4 * v);
  cv::Mat colour;
  cv::merge(std::vector<cv::Mat>{scale.mul(9 * u), luminance, scale.mul(12 - (3 * u) - (20 * v))},
            colour);
  cv::cvtColor(colour, colour, cv::COLOR_XYZ2RGB);
  cv::split(colour, planes);
}

cv::Mat MeanOf(const std::vector<cv::Mat>& planes, const std::vector<int>& which, bool as_floats) {
  if (!as_floats) return planes[which.front()];
  cv::Mat sum = cv::Mat::zeros(planes[0].size(), CV_32F);
  for (const int plane : which) cv::accumulate(planes[plane], sum);
  return sum / static_cast<double>(which.size());
}

}  // namespace

void GdalColours::ReadDepth(GDALRasterBand& band) {
  const GDALDataType type = band.GetRasterDataType();
  signed_bytes_ = Structure(band, "PIXELTYPE") == "SIGNEDBYTE";
  depth_ = type == GDT_Byte && !signed_bytes_ ? CV_8U : CV_32F;
  if (GDALDataTypeIsFloating(type) != 0) {
    info_ = {.kind = SampleKind::kFloat, .full_range = {0, 1}};
    return;
  }
  const int stored = GDALGetDataTypeSizeBits(type),
            declared = std::atoi(std::string(Structure(band, "NBITS")).c_str());  // NOLINT
  const int bits = declared > 0 ? declared : stored;
  const double high =
      std::exp2(bits - (GDALDataTypeIsSigned(type) != 0 || signed_bytes_ ? 1 : 0)) - 1;
  info_ = {.kind = bits <= 8       ? SampleKind::kShallow
                   : bits < stored ? SampleKind::kDeclared
                                   : SampleKind::kInteger,
           .full_range = {.low = signed_bytes_ ? -128.0 : 0, .high = high}};
}

std::vector<int> GdalColours::ReadModel(GDALDataset& dataset, const ReadOptions& options) {
  std::vector<int> colours(dataset.GetRasterCount());
  std::iota(colours.begin(), colours.end(), 0);
  const auto find = [&](GDALColorInterp meaning) {
    return std::ranges::find(colours, meaning, [&](int band) {
      return dataset.GetRasterBand(band + 1)->GetColorInterpretation();
    });
  };
  // Near infrared is often marked as alpha by mistake, so a band that is asked for is not a mask.
  if (const auto alpha = find(GCI_AlphaBand); alpha != colours.end() && colours.size() > 1) {
    if (std::ranges::count(options.bands, *alpha + 1) == 0) alpha_ = *alpha;
    colours.erase(alpha);
  }
  const GDALColorTable* table = dataset.GetRasterBand(1)->GetColorTable();
  if (Structure(dataset, "MINISWHITE") == "YES") {
    model_ = Model::kMinIsWhite;
  } else if (Structure(dataset, "COMPRESSION").starts_with("SGILOG") &&
             info_.kind == SampleKind::kInteger) {
    model_ = Model::kLogLuv;
    info_ = {.kind = SampleKind::kFloat, .full_range = {0, 1}};
  } else if (table != nullptr && table->GetColorEntryCount() > 0) {
    model_ = Model::kPalette;
    info_ = {};
    for (int i = 0; i < table->GetColorEntryCount(); ++i) {
      const GDALColorEntry& entry = *table->GetColorEntry(i);
      palette_.emplace_back(entry.c1, entry.c2, entry.c3, entry.c4);
    }
    return {0, 1, 2};
  } else if (colours.size() >= 4 && find(GCI_BlackBand) == colours.begin() + 3) {
    model_ = Model::kCmyk;
    return {0, 1, 2};
  } else if (std::ranges::none_of(std::array{GCI_RedBand, GCI_GreenBand, GCI_BlueBand},
                                  [&](auto meaning) { return find(meaning) == colours.end(); })) {
    for (const GDALColorInterp meaning : {GCI_BlueBand, GCI_GreenBand, GCI_RedBand})
      std::rotate(colours.begin(), find(meaning), find(meaning) + 1);
    spare_band_ = colours.size() == 4 && options.bands.empty();
  }
  return colours;
}

absl::StatusOr<GdalColours> GdalColours::Of(GDALDataset& dataset, const ReadOptions& options) {
  const int count = dataset.GetRasterCount();
  GDALRasterBand& first = *dataset.GetRasterBand(1);
  if (count > kMaxBands)
    return InvalidArgument("the file has {} bands, and the limit is {}", count, kMaxBands);
  if (GDALDataTypeIsComplex(first.GetRasterDataType()) != 0)
    return InvalidArgument("the samples are complex numbers; save their amplitude instead");
  GdalColours colours;
  colours.ReadDepth(first);
  const std::vector<int> visible = colours.ReadModel(dataset, options);
  const bool mixed = colours.model_ != Model::kPlain && colours.model_ != Model::kMinIsWhite;
  WEFT_ASSIGN_OR_RETURN(
      colours.plan_, PlanBands(visible, mixed ? static_cast<int>(visible.size()) : count, options));
  // Only the bands in use are read, so each number becomes a place in that list.
  const auto use = [&](int& band) {
    if (std::ranges::count(colours.bands_, band + 1) == 0) colours.bands_.push_back(band + 1);
    band = static_cast<int>(std::ranges::find(colours.bands_, band + 1) - colours.bands_.begin());
  };
  for (int band = 1; mixed && band <= count; ++band) colours.bands_.push_back(band);
  for (std::vector<int>& channel : colours.plan_) {
    if (!mixed) std::ranges::for_each(channel, use);
  }
  if (colours.alpha_) use(*colours.alpha_);
  colours.ReadNodata(dataset);
  return colours;
}

void GdalColours::ReadNodata(GDALDataset& dataset) {
  for (const int band : bands_) {
    int has_nodata = 0;
    const double nodata = dataset.GetRasterBand(band)->GetNoDataValue(&has_nodata);
    if (has_nodata == 0 || !std::isfinite(nodata)) return nodata_.clear();
    nodata_.push_back(static_cast<float>(nodata));
  }
  // Black or white in one band alone is a colour, as is part of a PNG's transparent colour. Any
  // other nodata value spoils the pixel.
  nodata_in_all_bands_ =
      nodata_.front() == 0 || depth_ == CV_8U || std::string_view(dataset.GetDriverName()) == "PNG";
}

// A float this large is only ever a marker for missing data.
constexpr double kLargestSample = 1e30;

cv::Mat GdalColours::Validity(const std::vector<cv::Mat>& planes) const {
  const bool floats = info_.kind == SampleKind::kFloat;
  if (!alpha_ && nodata_.empty() && !floats) return {};
  cv::Mat valid(planes[0].size(), CV_8U, 255);
  cv::Mat has_data(valid.size(), CV_8U, nodata_in_all_bands_ ? 0 : 255);
  for (int i = 0; i < std::ssize(planes); ++i) {
    if (i == alpha_) {
      valid &= planes[i] > 0;
      continue;
    }
    // NaN fails the comparison too.
    if (floats) valid &= cv::abs(planes[i]) < kLargestSample;
    if (nodata_.empty()) continue;
    const cv::Mat differs = planes[i] != nodata_[i];
    has_data = nodata_in_all_bands_ ? has_data | differs : has_data & differs;
  }
  return valid & has_data;
}

Raster GdalColours::Combine(std::vector<cv::Mat> planes) const {
  for (cv::Mat& plane : planes) {
    if (signed_bytes_) cv::subtract(plane, 256, plane, plane > 127);
  }
  Raster raster{.valid = Validity(planes)};
  const double white = info_.full_range.high;
  if (model_ == Model::kPalette) {
    planes = ThroughPalette(planes[0], palette_);
    raster.valid = raster.masked() ? raster.valid & (planes[3] != 0) : planes[3] != 0;
  }
  if (model_ == Model::kLogLuv) LogLuvToLinear(planes);
  for (int i = 0; i < std::ssize(planes); ++i) {
    if (model_ == Model::kMinIsWhite) planes[i] = white - planes[i];
    if (model_ == Model::kCmyk && i < 3)
      planes[i] = cv::Mat(white - planes[i]).mul(white - planes[3], 1 / white);
  }
  BandPlan plan = plan_;
  if (spare_band_ && cv::countNonZero(planes[plan[0].back()] != white) == 0) plan[0].pop_back();
  std::vector<cv::Mat> channels;
  for (const std::vector<int>& bands : plan)
    channels.push_back(MeanOf(planes, bands, plan_[0].size() > 1));
  cv::merge(channels, raster.pixels);
  return raster;
}

}  // namespace weft
