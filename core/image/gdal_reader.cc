// Reads TIFF and JPEG 2000 files, and JPEG and PNG scenes, by windows through GDAL.

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/image/gdal_colours.h"
#include "core/image/readers.h"

namespace weft {
namespace {

// A window with more samples than this is read a few rows at a time, and only the mix of its bands
// is kept.
constexpr std::int64_t kSamplesAtOnce = 1 << 25;

std::optional<Georeference> GeoreferenceOf(GDALDataset& dataset) {
  Georeference geo{};
  if (dataset.GetGeoTransform(geo.transform.data()) != CE_None || !geo.Invertible())
    return std::nullopt;
  geo.crs = dataset.GetProjectionRef();
  return geo;
}

class GdalReader : public ImageReader {
 public:
  GdalReader(std::string path, std::unique_ptr<MemoryFile> memory, GDALDatasetUniquePtr dataset,
             GdalColours colours, int orientation)
      : path_(std::move(path)),
        memory_(std::move(memory)),
        dataset_(std::move(dataset)),
        colours_(std::move(colours)) {
    ImageInfo info = colours_.info();
    info.size = {dataset_->GetRasterXSize(), dataset_->GetRasterYSize()};
    info.geo = GeoreferenceOf(*dataset_);
    Describe(info, orientation);
  }

 private:
  absl::StatusOr<Raster> ReadStored(const cv::Rect& window) override {
    WEFT_RETURN_IF_ERROR(StopRestarting(window));
    const int rows = static_cast<int>(
        std::max<std::int64_t>(kSamplesAtOnce / window.width / std::ssize(colours_.bands()), 1));
    if (rows >= window.height) return ReadPart(window);
    Raster whole;
    for (int y = 0; y < window.height; y += rows) {
      const cv::Rect place(0, y, window.width, std::min(rows, window.height - y));
      WEFT_ASSIGN_OR_RETURN(const Raster part, ReadPart(place + window.tl()));
      whole.pixels.create(window.size(), part.pixels.type());
      part.pixels.copyTo(whole.pixels(place));
      if (!part.masked()) continue;
      whole.valid.create(window.size(), CV_8U);
      part.valid.copyTo(whole.valid(place));
    }
    return whole;
  }

  // GDAL decodes a JPEG or a PNG from its top again for a row that has left its cache. After a few
  // such passes, the rest is read from a tiled copy.
  absl::Status StopRestarting(const cv::Rect& window) {
    constexpr int kMostRestarts = 3;
    const std::string_view driver = dataset_->GetDriverName();
    if (tiled_ != nullptr || (driver != "JPEG" && driver != "PNG")) return absl::OkStatus();
    const std::int64_t row_bytes =
        std::int64_t{dataset_->GetRasterXSize()} * dataset_->GetRasterCount() *
        GDALGetDataTypeSizeBytes(dataset_->GetRasterBand(1)->GetRasterDataType());
    const bool restarts = (decoded_rows_ - window.y) * row_bytes > GDALGetCacheMax64() / 2;
    decoded_rows_ = std::max(restarts ? 0 : decoded_rows_, window.br().y);
    if (!restarts || ++restarts_ <= kMostRestarts) return absl::OkStatus();
    WEFT_ASSIGN_OR_RETURN(tiled_, TiledCopy(*dataset_));
    return absl::OkStatus();
  }

  absl::StatusOr<Raster> ReadPart(const cv::Rect& part) {
    std::vector<int> bands = colours_.bands();
    const int count = static_cast<int>(bands.size());
    cv::Mat stacked(part.height * count, part.width, colours_.depth());
    CPLErrorReset();
    CPLErr result =
        (tiled_ != nullptr ? tiled_ : dataset_)
            ->RasterIO(GF_Read, part.x, part.y, part.width, part.height, stacked.data, part.width,
                       part.height, colours_.depth() == CV_8U ? GDT_Byte : GDT_Float32, count,
                       bands.data(), 0, 0, 0, nullptr);
    cv::Mat mask;
    if (GDALRasterBand& first = *dataset_->GetRasterBand(1);
        result == CE_None && first.GetMaskFlags() == GMF_PER_DATASET) {
      mask.create(part.size(), CV_8U);
      result =
          first.GetMaskBand()->RasterIO(GF_Read, part.x, part.y, part.width, part.height, mask.data,
                                        part.width, part.height, GDT_Byte, 0, 0, nullptr);
    }
    if (result != CE_None)
      return InvalidArgument("the file is truncated or damaged: {}", GdalError(path_));
    std::vector<cv::Mat> planes(count);
    for (int band = 0; band < count; ++band)
      planes[band] = stacked.rowRange(band * part.height, (band + 1) * part.height);
    Raster raster = colours_.Combine(std::move(planes));
    if (!mask.empty()) raster.valid = raster.masked() ? raster.valid & (mask != 0) : mask != 0;
    return raster;
  }

  std::string path_;
  std::unique_ptr<MemoryFile> memory_;
  GDALDatasetUniquePtr dataset_, tiled_;
  int decoded_rows_ = 0, restarts_ = 0;
  GdalColours colours_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ImageReader>> OpenWithGdal(const std::string& path,
                                                          std::unique_ptr<MemoryFile> memory,
                                                          ImageFormat format, int orientation,
                                                          const ReadOptions& options) {
  WEFT_ASSIGN_OR_RETURN(GDALDatasetUniquePtr dataset, OpenDataset(path, format));
  // Each page has a name and a description. Overviews, masks and marked thumbnails are not pages.
  const auto pages = CPLStringList(dataset->GetMetadata("SUBDATASETS"), FALSE);
  WEFT_RETURN_IF_ERROR(
      CheckPage(format == ImageFormat::kTiff ? std::max(pages.size() / 2, 1) : 1, options));
  if (options.page > 1) {
    // The name is GDAL's own, but a file's metadata could hold one too, so only its number is
    // taken.
    const char* name =
        pages.FetchNameValueDef(fmt::format("SUBDATASET_{}_NAME", *options.page).c_str(), "");
    const int directory =
        std::atoi(name + std::min(std::strlen(name), std::strlen("GTIFF_DIR:")));  // NOLINT
    WEFT_ASSIGN_OR_RETURN(dataset,
                          OpenDataset(fmt::format("GTIFF_DIR:{}:{}", directory, path), format));
  }

  WEFT_ASSIGN_OR_RETURN(GdalColours colours, GdalColours::Of(*dataset, options));
  return std::make_unique<GdalReader>(path, std::move(memory), std::move(dataset),
                                      std::move(colours), orientation);
}

}  // namespace weft
