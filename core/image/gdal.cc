#include "core/image/gdal.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <filesystem>
#include <mutex>

#include <absl/strings/str_replace.h>
#include <cpl_vsi.h>
#include "core/image/image_reader.h"

namespace weft {
namespace {

// GDAL decodes a whole block to read any of it, so the size of a block must be limited.
constexpr double kMaxBlockBytes = 768 << 20;

absl::Status CheckSizes(GDALDataset& dataset) {
  if (std::max(dataset.GetRasterXSize(), dataset.GetRasterYSize()) > kMaxSceneSide) {
    return InvalidArgument("{} x {} is over the limit of {} pixels a side",
                           dataset.GetRasterXSize(), dataset.GetRasterYSize(), kMaxSceneSide);
  }
  GDALRasterBand& band = *dataset.GetRasterBand(1);
  int width = 0, height = 0;
  band.GetBlockSize(&width, &height);
  if (1.0 * width * height * dataset.GetRasterCount() *
          GDALGetDataTypeSizeBytes(band.GetRasterDataType()) <=
      kMaxBlockBytes)
    return absl::OkStatus();
  return InvalidArgument(
      "the file is stored in blocks of {} x {}, which are over the limit of 768 MiB; save it tiled",
      width, height);
}

const char* DriverOf(ImageFormat format) {
  switch (format) {
    case ImageFormat::kTiff: return "GTiff";
    case ImageFormat::kJpeg2000: return "JP2OpenJPEG";
    case ImageFormat::kPng: return "PNG";
    default: return "JPEG";
  }
}

}  // namespace

void StartGdal() {
  static std::once_flag once;
  std::call_once(once, [] {
    CPLSetErrorHandler(CPLQuietErrorHandler);
    CPLSetConfigOption("GDAL_DISABLE_READDIR_ON_OPEN", "EMPTY_DIR");
    CPLSetConfigOption("GDAL_PAM_ENABLED", "NO");
    // By default a cut-off JPEG is only a warning, and the rest comes out grey.
    CPLSetConfigOption("GDAL_ERROR_ON_LIBJPEG_WARNING", "TRUE");
    // The default is 5 % of the machine's memory.
    GDALSetCacheMax64(64 << 20);
    GDALAllRegister();
  });
}

std::string GdalError(const std::string& path) {
  const std::string message = CPLGetLastErrorMsg();
  return path.empty() ? message : absl::StrReplaceAll(message, {{path, "the file"}});
}

MemoryFile::MemoryFile(std::string_view bytes) {
  static std::atomic<std::uint64_t> count = 0;
  StartGdal();
  path_ = fmt::format("/vsimem/weft-{}/image", ++count);
  if (bytes.empty()) return;
  // GDAL takes a mutable pointer, but the file is only ever opened for reading.
  auto* data = reinterpret_cast<GByte*>(const_cast<char*>(bytes.data()));
  VSIFCloseL(VSIFileFromMemBuffer(path_.c_str(), data, bytes.size(), FALSE));
}

MemoryFile::~MemoryFile() {
  VSIUnlink(path_.c_str());
  VSIRmdir(CPLGetPath(path_.c_str()));
}

std::string MemoryFile::Contents() const {
  vsi_l_offset size = 0;
  const GByte* data = VSIGetMemFileBuffer(path_.c_str(), &size, FALSE);
  return {reinterpret_cast<const char*>(data), size};
}

absl::StatusOr<GDALDatasetUniquePtr> OpenDataset(const std::string& path, ImageFormat format) {
  StartGdal();
  const std::array<const char*, 2> drivers{DriverOf(format), nullptr};
  // An empty list would make GDAL look for side files itself.
  const std::array<const char*, 2> siblings{CPLGetFilename(path.c_str()), nullptr};
  CPLErrorReset();
  GDALDatasetUniquePtr dataset(
      GDALDataset::Open(path.c_str(), GDAL_OF_RASTER | GDAL_OF_INTERNAL | GDAL_OF_VERBOSE_ERROR,
                        drivers.data(), nullptr, siblings.data()));
  if (dataset == nullptr || dataset->GetRasterCount() == 0)
    return InvalidArgument("the file is truncated or damaged: {}", GdalError(path));
  // A TIFF can name any file or URL as its overview, and GDAL opens that when it looks for a mask.
  if (dataset->GetMetadataItem("OVERVIEW_FILE", "OVERVIEWS") != nullptr)
    dataset->SetMetadata(nullptr, "OVERVIEWS");
  if (dataset->GetMetadataItem("OVERVIEW_FILE", "OVERVIEWS") != nullptr)
    return InvalidArgument("the file refers to another for its overviews; save it without");
  WEFT_RETURN_IF_ERROR(CheckSizes(*dataset));
  return dataset;
}

absl::StatusOr<GDALDatasetUniquePtr> TiledCopy(GDALDataset& source) {
  std::string path = std::filesystem::temp_directory_path() / "weft-XXXXXX";
  const auto refusal = [](std::string_view cause) {
    return FailedPrecondition(
        "cannot copy the scene to the server's temporary folder ({}); save it as a tiled TIFF",
        cause);
  };
  const int reserved = mkstemp(path.data());
  if (reserved < 0) return refusal(std::generic_category().message(errno));
  close(reserved);
  const std::array<const char*, 6> options{"TILED=YES", "COMPRESS=ZSTD", "ZSTD_LEVEL=1",
                                           "BIGTIFF=YES", "SPARSE_OK=YES"};
  GDALDatasetUniquePtr copy(GetGDALDriverManager()->GetDriverByName("GTiff")->Create(
      path.c_str(), source.GetRasterXSize(), source.GetRasterYSize(), source.GetRasterCount(),
      source.GetRasterBand(1)->GetRasterDataType(), options.data()));
  unlink(path.c_str());
  const std::array<const char*, 2> whole_tiles{"COMPRESSED=YES"};
  if (copy != nullptr && GDALDatasetCopyWholeRaster(&source, copy.get(), whole_tiles.data(),
                                                    nullptr, nullptr) == CE_None)
    return copy;
  return refusal(GdalError());
}

}  // namespace weft
