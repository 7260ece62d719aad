// The two implementations of ImageReader. Callers use ImageReader::Open instead.
#pragma once

#include <memory>
#include <string>

#include "base/image_format.h"
#include "core/image/image_reader.h"

namespace weft {

class MemoryFile;

// Opens a file that OpenCV decodes whole. The reader keeps a reference to `bytes`.
absl::StatusOr<std::unique_ptr<ImageReader>> OpenWithOpenCv(std::string_view bytes,
                                                            ImageFormat format,
                                                            const ReadOptions& options);

// Opens a file that GDAL reads by windows. `memory`, if it is not null, is the file at `path`, and
// the reader keeps it alive. `orientation` is EXIF's number.
absl::StatusOr<std::unique_ptr<ImageReader>> OpenWithGdal(const std::string& path,
                                                          std::unique_ptr<MemoryFile> memory,
                                                          ImageFormat format, int orientation,
                                                          const ReadOptions& options);

}  // namespace weft
