// The bounded folder that scenes are uploaded to.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/status.h"
#include "base/upload_id.h"

namespace weft {

// Thread-safe. Uploads outlast a restart, and make way, oldest first, when room is needed.
class Spool {
 public:
  // The file stays while any copy of this lives.
  using Lease = std::shared_ptr<const std::filesystem::path>;

  static absl::StatusOr<std::unique_ptr<Spool>> Open(const std::filesystem::path& folder,
                                                     std::uint64_t limit);

  // Appends `data` if the upload stands at `offset`, and returns where it stands then.
  absl::StatusOr<std::uint64_t> Append(const std::string& id, std::uint64_t size,
                                       std::uint64_t offset, std::string_view data);

  // FAILED_PRECONDITION unless the upload is complete.
  absl::StatusOr<Lease> Borrow(const std::string& id);
  // Deletes the upload, unless someone else is using it.
  void Release(Lease lease);

 private:
  struct Upload {
    // After a restart or a failed write, learns where the file stands.
    void Resume();

    std::filesystem::path path;
    std::uint64_t size = 0;
    std::uint64_t last_used = 0;

    std::mutex mutex;  // For the rest.
    std::uint64_t received = 0;
    std::unique_ptr<UploadId>
        hash;  // Of what was received. Null until it is read back after a restart.
  };

  Spool(std::filesystem::path folder, std::uint64_t limit)
      : folder_(std::move(folder)), limit_(limit) {}

  absl::StatusOr<std::shared_ptr<Upload>> FindOrReserve(const std::string& id, std::uint64_t size);
  void Erase(const std::string& id);

  std::filesystem::path folder_;
  std::uint64_t limit_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Upload>> uploads_;
  std::uint64_t clock_ = 0;
};

}  // namespace weft
