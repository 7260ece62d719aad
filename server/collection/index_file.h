// A collection's index in a file, so that a start reads it instead of recomputing it.
#pragma once

#include <filesystem>
#include <stop_token>

#include "core/search/index.h"

namespace weft {

// Synced before it returns. CANCELLED if `stop` is requested; any failure may leave part of a file.
absl::Status WriteIndexFile(const std::filesystem::path& path, const ModelSpace& space,
                            const IndexSnapshot& snapshot, const std::stop_token& stop);

// Fills `index`, which is empty, unless the file is missing, damaged or from another version. The
// rows stay in the file, which is mapped, so it must never be changed.
absl::Status ReadIndexFile(const std::filesystem::path& path, const ModelSpace& space,
                           Index& index);

}  // namespace weft
