// The thin layer over RocksDB that the embedded store is built on.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>

#include <rocksdb/db.h>
#include <rocksdb/write_batch.h>

#include "base/status.h"
#include "server/store/abandoned_keys.h"
#include "server/store/rocks_options.h"

namespace weft {

absl::Status FromRocks(const rocksdb::Status& status);

// Thread-safe.
class RocksDb {
 public:
  // Creates the database if `folder` has none. Refuses, unchanged, one that is damaged or of
  // another format version.
  static absl::StatusOr<std::shared_ptr<RocksDb>> Open(const std::filesystem::path& folder,
                                                       const RocksOptions& given);
  ~RocksDb();

  // Compaction waits for this, so that it takes no core from loading the indexes.
  absl::Status StartCompacting();

  rocksdb::DB& raw() const { return *db_; }
  std::filesystem::path folder() const { return db_->GetName(); }

  absl::StatusOr<std::optional<std::string>> Get(std::string_view key,
                                                 const rocksdb::Snapshot* moment = nullptr) const;

  // Returns whether to go on. Keys come without their prefix.
  using Visitor = std::function<absl::StatusOr<bool>(std::string_view key, std::string_view value)>;
  // Visits the keys that start with `prefix` in order, from `prefix + from`.
  absl::Status Scan(const std::string& prefix, std::string_view from, const Visitor& visit,
                    const rocksdb::Snapshot* moment = nullptr) const;

  // Atomic, and synced before it returns. Concurrent calls share a sync.
  absl::Status Commit(rocksdb::WriteBatch& batch);

  // Counters start at 0, and concurrent additions to one do not conflict.
  static void AddToCounter(rocksdb::WriteBatch& batch, std::string_view key, std::uint64_t amount);
  absl::StatusOr<std::uint64_t> GetCounter(std::string_view key) const;

  // The keys that start with `prefix` will never be read again. This is not kept over a restart.
  void Abandon(const std::string& prefix) { abandoned_.Add(prefix); }
  // Gives the space of one abandoned prefix back to the file system, and lets compaction give back
  // that of replaced values. Takes long.
  void Reclaim(const std::stop_token& stop);

 private:
  RocksDb() = default;

  void CollectGarbageIfWorthwhile();

  AbandonedKeys abandoned_;
  std::unique_ptr<rocksdb::DB> db_;
};

}  // namespace weft
