// Uploads as files in a folder.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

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
    void Resume();

    std::uint64_t size = 0;
    std::uint64_t last_used = 0;

    std::mutex mutex;  // For the rest.
    std::uint64_t received = 0;
    std::unique_ptr<UploadId>
        hash;  // Of what was received. Null until it is read back after a restart.
  };

  FolderSpool(std::filesystem::path folder, std::uint64_t limit)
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
