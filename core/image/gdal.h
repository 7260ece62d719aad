// All use of GDAL starts here, because by default it opens any format, follows links to other files
// and URLs, and prints its errors.
#pragma once

#include <string>
#include <string_view>

#include <gdal_priv.h>

#include "base/image_format.h"
#include "base/status.h"

namespace weft {

// Configures GDAL. Call it before anything else in GDAL; it may be called again, on any thread.
void StartGdal();

// Returns why the last GDAL call on this thread failed. `path`, the name of Weft's own copy of the
// file, is taken out of the message.
std::string GdalError(const std::string& path = "");

// A file in GDAL's in-memory file system, alone in its folder. It is deleted with this object.
class MemoryFile {
 public:
  // Keeps a reference to `bytes`. If they are empty, the file is for GDAL to write.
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

// Copies only the samples of `source` to a tiled temporary file, which has no name and so is gone
// once it is closed.
absl::StatusOr<GDALDatasetUniquePtr> TiledCopy(GDALDataset& source);

}  // namespace weft
