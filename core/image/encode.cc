#include "core/image/encode.h"

#include <algorithm>
#include <array>

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "core/image/gdal.h"

namespace weft {
namespace {

// An image whose samples span less than this is flat, and has no contrast to stretch.
constexpr double kFlatRange = 1e-3;

// Resizes the raster to 8-bit samples, with as many channels as it had.
cv::Mat Shrunk(const Raster& raster, cv::Size size) {
  cv::Mat small, valid;
  const int method = size.width < raster.width() ? cv::INTER_AREA : cv::INTER_CUBIC;
  cv::resize(raster.masked() ? Filled(raster) : raster.pixels, small, size, 0, 0, method);
  if (raster.masked()) cv::resize(raster.valid, valid, size, 0, 0, cv::INTER_NEAREST);
  double low = 0, high = 255;
  // A deep image often fills only a small part of its range, and would look black.
  if (raster.pixels.depth() != CV_8U) cv::minMaxIdx(small.reshape(1), &low, &high);
  if (high - low < kFlatRange) low = 0, high = 255;
  if (small.depth() != CV_8U)
    small.convertTo(small, CV_8U, 255 / (high - low), -255 * low / (high - low));
  if (raster.masked()) small.setTo(0, valid == 0);
  return small;
}

std::string EncodeWith(const cv::Mat& picture, const std::string& extension,
                       const std::vector<int>& options) {
  std::vector<std::uint8_t> bytes;
  cv::imencode(extension, picture, bytes, options);
  return {bytes.begin(), bytes.end()};
}

}  // namespace

std::string Encode(const cv::Mat& picture, const std::string& extension) {
  return EncodeWith(picture, extension, {});
}

cv::Size FitWithin(cv::Size size, int side) {
  const int longest = std::max({size.width, size.height, side});
  const auto fit = [&](int length) {
    return std::max(1, static_cast<int>(std::int64_t{length} * side / longest));
  };
  return {fit(size.width), fit(size.height)};
}

cv::Mat3b ForDisplay(const Raster& raster, cv::Size size) {
  cv::Mat picture = Shrunk(raster, size);
  if (picture.channels() == 1) cv::cvtColor(picture, picture, cv::COLOR_GRAY2BGR);
  return picture;
}

constexpr int kThumbnailQuality = 80;

std::string Thumbnail(const Raster& raster, int side) {
  return EncodeWith(Shrunk(raster, FitWithin(raster.pixels.size(), side)), ".jpg",
                    {cv::IMWRITE_JPEG_QUALITY, kThumbnailQuality});
}

struct GeoTiffWriter::File {
  MemoryFile memory;
  GDALDatasetUniquePtr dataset;
};

absl::StatusOr<GeoTiffWriter> GeoTiffWriter::Create(cv::Size size, int type,
                                                    const GeoTiffStyle& style) {
  GeoTiffWriter writer;
  writer.file_ = std::make_shared<File>();
  // A wider file of integers is stored in tiles, so that a window can be read without whole rows.
  constexpr int kMaxStripWidth = 4096;
  // Floats hardly compress, and take long to try.
  const bool floats = CV_MAT_DEPTH(type) == CV_32F;
  const std::array<const char*, 4> options{floats ? nullptr : "COMPRESS=DEFLATE", "ZLEVEL=1",
                                           size.width > kMaxStripWidth ? "TILED=YES" : nullptr,
                                           nullptr};
  GDALDatasetUniquePtr& dataset = writer.file_->dataset;
  dataset.reset(GetGDALDriverManager()->GetDriverByName("GTiff")->Create(
      writer.file_->memory.path().c_str(), size.width, size.height, CV_MAT_CN(type),
      floats                        ? GDT_Float32
      : CV_MAT_DEPTH(type) == CV_8U ? GDT_Byte
                                    : GDT_UInt16,
      options.data()));
  if (dataset == nullptr) return Internal("cannot make a GeoTIFF: {}", GdalError());
  if (style.geo) {
    std::array transform = style.geo->transform;
    dataset->SetGeoTransform(transform.data());
    dataset->SetProjection(style.geo->crs.c_str());
  }
  for (const auto& [key, value] : style.metadata)
    dataset->SetMetadataItem(key.c_str(), value.c_str());
  for (int b = 0; b < CV_MAT_CN(type); ++b) {
    GDALRasterBand& band = *dataset->GetRasterBand(b + 1);
    if (style.nodata) band.SetNoDataValue(*style.nodata);
    if (b < std::ssize(style.band_names)) band.SetDescription(style.band_names[b].c_str());
  }
  if (!style.palette.empty()) {
    GDALColorTable table;
    for (const cv::Vec3b& colour : style.palette) {
      const GDALColorEntry entry{colour[2], colour[1], colour[0], 255};
      table.SetColorEntry(table.GetColorEntryCount(), &entry);
    }
    dataset->GetRasterBand(1)->SetColorTable(&table);
  }
  return writer;
}

absl::Status GeoTiffWriter::Write(const cv::Mat& part, cv::Point corner) {
  GDALDataset& dataset = *file_->dataset;
  const CPLErr result =
      dataset.RasterIO(GF_Write, corner.x, corner.y, part.cols, part.rows, part.data, part.cols,
                       part.rows, dataset.GetRasterBand(1)->GetRasterDataType(), part.channels(),
                       nullptr, part.elemSize(), part.step, part.elemSize1(), nullptr);
  return result == CE_None ? absl::OkStatus() : Internal("cannot write a GeoTIFF: {}", GdalError());
}

std::string GeoTiffWriter::Finish() {
  file_->dataset.reset();
  return file_->memory.Contents();
}

absl::StatusOr<std::string> EncodeGeoTiff(const cv::Mat& bands, const GeoTiffStyle& style) {
  WEFT_ASSIGN_OR_RETURN(GeoTiffWriter writer,
                        GeoTiffWriter::Create(bands.size(), bands.type(), style));
  WEFT_RETURN_IF_ERROR(writer.Write(bands, {}));
  return writer.Finish();
}

}  // namespace weft
