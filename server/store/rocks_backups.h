// Backups of the embedded store, by RocksDB's own engine.
#pragma once

#include <filesystem>
#include <memory>
#include <mutex>

#include "server/store/rocks_db.h"
#include "server/store/store.h"

namespace weft {

class RocksBackups : public Backups {
 public:
  // `db` must outlive this.
  RocksBackups(RocksDb& db, std::filesystem::path folder);

  absl::StatusOr<BackupInfo> Create(std::uint32_t keep,
                                    const std::function<bool()>& cancelled) override;
  absl::StatusOr<std::vector<BackupInfo>> List() override;
  absl::Status Read(std::uint32_t id,
                    const std::function<absl::Status(const Store&)>& use) override;

 private:
  RocksDb& db_;
  std::filesystem::path folder_, scratch_;
  std::mutex mutex_;  // A folder bears one engine that writes, or any that only read.
};

}  // namespace weft
