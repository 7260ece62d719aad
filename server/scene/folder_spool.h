// Uploads as files in a folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/mutex.h"
#include "base/upload_id.h"
#include "server/scene/spool.h"

namespace weft {

class FolderSpool : public Spool {
 public:
  static absl::StatusOr<std::unique_ptr<Spool>> Open(const std::filesystem::path& folder,
                                                     std::uint64_t limit);

  absl::StatusOr<std::uint64_t> Append(const std::string& id, std::uint64_t size,
                                       std::uint64_t offset, std::string_view data) override;
  absl::StatusOr<Lease> Borrow(const std::string& id) override;
  void Release(Lease lease) override;

 private:
  struct Upload : File {
    // After a restart or a failed write, learns where the file stands.
    void Resume() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex);

    // The spool's own lock guards these two.
    std::uint64_t size = 0;
    std::uint64_t last_used = 0;

    Mutex mutex;
    std::uint64_t received ABSL_GUARDED_BY(mutex) = 0;
    // The hash of what was received. It is null until the file is read back after a restart.
    std::unique_ptr<UploadId> hash ABSL_GUARDED_BY(mutex);
  };

  FolderSpool(std::filesystem::path folder, std::uint64_t limit)
      : folder_(std::move(folder)), limit_(limit) {}

  absl::StatusOr<std::shared_ptr<Upload>> FindOrReserve(const std::string& id, std::uint64_t size);
  void Erase(const std::string& id) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  std::filesystem::path folder_;
  std::uint64_t limit_;
  Mutex mutex_;
  std::map<std::string, std::shared_ptr<Upload>> uploads_ ABSL_GUARDED_BY(mutex_);
  std::uint64_t clock_ ABSL_GUARDED_BY(mutex_) = 0;
};

}  // namespace weft
