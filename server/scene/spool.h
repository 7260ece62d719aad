// The bounded place that scenes are uploaded to.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

#include "base/remedy.h"
#include "base/status.h"

namespace weft {

// Thread-safe. Uploads outlast a restart, and make way, oldest first, when room is needed.
class Spool {
 public:
  struct File {
    std::string id;
    std::filesystem::path path;
  };
  // The file stays while any copy of this lives.
  using Lease = std::shared_ptr<const File>;

  virtual ~Spool() = default;

  // Appends `data` if the upload stands at `offset`, and returns where it stands then.
  virtual absl::StatusOr<std::uint64_t> Append(const std::string& id, std::uint64_t size,
                                               std::uint64_t offset, std::string_view data) = 0;
  // FAILED_PRECONDITION unless the upload is complete.
  virtual absl::StatusOr<Lease> Borrow(const std::string& id) = 0;
  // Ends the upload. Other leases of it stay good.
  virtual void Release(Lease lease) = 0;

 protected:
  // It may become a file's name, so it must be nothing but this.
  static bool IsId(std::string_view id) {
    return id.size() == 32 && id.find_first_not_of("0123456789abcdef") == std::string_view::npos;
  }

  static absl::Status CheckUpload(std::string_view id, std::uint64_t size, std::uint64_t limit) {
    if (!IsId(id)) return InvalidArgument("an upload id is 32 hexadecimal digits in lower case");
    if (size == 0) return InvalidArgument("the file is empty");
    if (size <= limit) return absl::OkStatus();
    return Advise(
        InvalidArgument("the scene has {} bytes, and the server takes uploads of up to {}", size,
                        limit),
        remedy::kRaiseSpoolLimit);
  }

  static absl::Status RunsPastItsSize() {
    return InvalidArgument("the data runs past the upload's size");
  }
  static absl::Status DoesNotMatchItsId() {
    return DataLoss(
        "the uploaded file does not match its id, so it changed or was damaged on the way; upload "
        "it again");
  }
  static absl::Status NoSuchUpload() {
    return FailedPrecondition(
        "the server has no complete upload with that id; upload the scene first");
  }
};

}  // namespace weft
