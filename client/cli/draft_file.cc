#include "client/cli/draft_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

#include "client/cli/files.h"

namespace weft::cli {

namespace fs = std::filesystem;

DraftFile::DraftFile(fs::path path) : path_(std::move(path)) {
  std::error_code ignored;  // Opening it fails too, with the reason.
  fs::create_directories(path_.parent_path(), ignored);
  if (!fs::exists(fs::symlink_status(path_, ignored)) ||
      fs::is_regular_file(fs::symlink_status(path_, ignored)))
    draft_ = fmt::format("{}.{}.part", path_.string(), getpid());
  stream_.open(draft_.empty() ? path_ : draft_, std::ios::binary);
  if (!stream_) status_ = Failure();
}

DraftFile::~DraftFile() {
  std::error_code ignored;
  fs::remove(draft_, ignored);
}

absl::Status DraftFile::Finish() {
  stream_.close();
  if (!stream_) return Failure();
  if (draft_.empty()) return absl::OkStatus();
  const int file = open(draft_.c_str(), O_WRONLY);
  return file >= 0 && fsync(file) == 0 && close(file) == 0 &&
                 rename(draft_.c_str(), path_.c_str()) == 0
             ? absl::OkStatus()
             : Failure();
}

absl::Status DraftFile::Failure() const {
  return FailedPrecondition("{}: cannot write it: {}", PathText(path_),
                            std::generic_category().message(errno));
}

}  // namespace weft::cli
