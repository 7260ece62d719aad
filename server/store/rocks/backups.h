// Backups of the embedded store, by RocksDB's own engine.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "base/mutex.h"
#include "server/store/rocks/db.h"
#include "server/store/store.h"

namespace weft {

// Thread-safe.
class RocksBackups : public Backups {
 public:
  // Copies the job's collections from a backup into the store, as Backups::Restore promises.
  using CopyIn = std::function<absl::StatusOr<std::vector<std::string>>(
      const RocksInstance& backup, const RestoreJob& job, Progress& progress)>;

  // `db` must outlive this.
  RocksBackups(RocksDb& db, std::filesystem::path folder, CopyIn copy_in)
      : db_(db), folder_(std::move(folder)), copy_in_(std::move(copy_in)) {}

  absl::StatusOr<BackupInfo> Create(std::uint32_t keep, const std::string& receipt_key,
                                    const std::function<bool()>& cancelled) override;
  absl::StatusOr<std::vector<BackupInfo>> List() override;
  absl::StatusOr<std::vector<BackupInfo>> Verify(std::uint32_t id, Progress& progress) override;
  absl::StatusOr<std::vector<std::string>> Restore(const RestoreJob& job,
                                                   Progress& progress) override;

 private:
  absl::StatusOr<BackupInfo> CreateVerified(const std::string& receipt_key,
                                            const std::function<bool()>& cancelled)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  RocksDb& db_;
  Mutex mutex_;  // A folder bears one engine that writes, or any number that only read.
  const std::filesystem::path folder_ ABSL_GUARDED_BY(mutex_);
  const CopyIn copy_in_;
};

}  // namespace weft
