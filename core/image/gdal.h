// The one way into GDAL, which otherwise opens any format, follows links to other files and URLs,
// and prints its errors.
#pragma once

#include <string>
#include <string_view>

#include <gdal_priv.h>

#include "base/image_format.h"
#include "base/status.h"

namespace weft {

// Call before anything else in GDAL.
void StartGdal();

// Why the last GDAL call on this thread failed, without the name of our own copy of the file.
std::string GdalError(const std::string& path = "");

// A file in GDAL's memory, alone in its folder.
class MemoryFile {
 public:
  // Keeps a reference to `bytes`. Without any, the file is for GDAL to write.
  explicit MemoryFile(std::string_view bytes = {});
  ~MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  const std::string& path() const { return path_; }
  std::string Contents() const;

 private:
  std::string path_;
};

// Opens `path` with the one driver of `format`, and looks at no other file. Refuses sides and
// blocks past the limits.
absl::StatusOr<GDALDatasetUniquePtr> OpenDataset(const std::string& path, ImageFormat format);

// Only the samples, in a temporary file that has no name.
absl::StatusOr<GDALDatasetUniquePtr> TiledCopy(GDALDataset& source);

}  // namespace weft
