// A list of images with their ids, labels and metadata. docs/images.md has the format.
#pragma once

#include <filesystem>
#include <vector>

#include "client/cli/files.h"

namespace weft::cli {

// Reads CSV or JSON Lines. A relative path in it starts from the manifest's own folder.
absl::StatusOr<std::vector<FoundFile>> ReadManifest(const std::filesystem::path& path);

}  // namespace weft::cli
