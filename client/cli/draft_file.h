// A file that takes the place of another only once it is whole.
#pragma once

#include <filesystem>
#include <fstream>

#include "base/status.h"

namespace weft::cli {

class DraftFile {
 public:
  // A pipe or a device is written to directly.
  explicit DraftFile(std::filesystem::path path);
  // Deletes the draft, unless it was finished.
  ~DraftFile();

  // Whether it could be opened.
  const absl::Status& status() const { return status_; }
  std::ofstream& stream() { return stream_; }
  // Syncs it first.
  absl::Status Finish();

 private:
  absl::Status Failure() const;

  std::filesystem::path path_, draft_;
  std::ofstream stream_;
  absl::Status status_;
};

}  // namespace weft::cli
