// Finding, reading and writing the user's files.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "weft/v1/types.pb.h"

namespace weft::cli {

struct FoundFile {
  std::filesystem::path path;
  std::string id;     // Its path under the folder given, or its name if it was given itself.
  std::string label;  // The first folder of that path.
  std::map<std::string, std::string> metadata;
  double pixel_size = 0;
  absl::Status problem;  // Why it cannot be read, if that is already known.
};

// The files named in `paths`, and the images under the folders named there, each folder in order of
// name. Says how many hidden and non-image files it skipped. Fails if it finds nothing.
absl::StatusOr<std::vector<FoundFile>> FindImages(const std::vector<std::string>& paths);

// A path as UTF-8, with any byte that does not belong written as %XX.
std::string PathText(const std::filesystem::path& path);

// In lower case, with its dot.
std::string ExtensionOf(const std::filesystem::path& path);

absl::StatusOr<std::string> ReadFile(const std::filesystem::path& path);
// `base_image` with the file's name, and its pixel size if it has one.
v1::Image NamedImage(const FoundFile& file, v1::Image base_image);
// And with its bytes.
absl::StatusOr<v1::Image> ReadImage(const FoundFile& file, const v1::Image& base_image = {});

// Makes the folders that lead to it. A failure leaves any older file as it was.
absl::Status WriteFile(const std::filesystem::path& path, std::string_view bytes);

}  // namespace weft::cli
