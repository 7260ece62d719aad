// The two kinds of ImageReader. Use ImageReader::Open instead.
#pragma once

#include <memory>
#include <string>

#include "base/image_format.h"
#include "core/image/image_reader.h"

namespace weft {

class MemoryFile;

// Keeps a reference to `bytes`.
absl::StatusOr<std::unique_ptr<ImageReader>> OpenWithOpenCv(std::string_view bytes,
                                                            ImageFormat format,
                                                            const ReadOptions& options);

// `memory`, if there is one, is the file at `path`.
absl::StatusOr<std::unique_ptr<ImageReader>> OpenWithGdal(const std::string& path,
                                                          std::unique_ptr<MemoryFile> memory,
                                                          ImageFormat format, int orientation,
                                                          const ReadOptions& options);

}  // namespace weft
