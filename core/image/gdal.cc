#include "core/image/gdal.h"

#include <array>
#include <atomic>
#include <mutex>

#include <absl/strings/str_replace.h>
#include <cpl_vsi.h>

namespace weft {
namespace {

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
  return dataset;
}

}  // namespace weft
