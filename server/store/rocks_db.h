// The thin layer over RocksDB that the embedded store is built on.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <rocksdb/db.h>
#include <rocksdb/write_batch.h>

#include "base/status.h"

namespace weft {

absl::Status FromRocks(const rocksdb::Status& status);

// Thread-safe.
class RocksDb {
 public:
  // Creates the database if `folder` has none. Refuses one of another format version unchanged.
  static absl::StatusOr<std::shared_ptr<RocksDb>> Open(const std::filesystem::path& folder);
  ~RocksDb();

  std::filesystem::path folder() const { return db_->GetName(); }

  absl::StatusOr<std::optional<std::string>> Get(std::string_view key) const;

  // Returns whether to go on. Keys come without their prefix.
  using Visitor = std::function<absl::StatusOr<bool>(std::string_view key, std::string_view value)>;
  // Visits the keys that start with `prefix` in order, from `prefix + from`.
  absl::Status Scan(const std::string& prefix, std::string_view from, const Visitor& visit) const;

  // Atomic, and synced before it returns. Concurrent calls share a sync.
  absl::Status Commit(rocksdb::WriteBatch& batch);

  // Counters start at 0, and concurrent additions to one do not conflict.
  static void AddToCounter(rocksdb::WriteBatch& batch, std::string_view key, std::uint64_t amount);
  absl::StatusOr<std::uint64_t> GetCounter(std::string_view key) const;

  static void DeletePrefix(rocksdb::WriteBatch& batch, const std::string& prefix);
  // Gives the space of a deleted prefix back to the file system, in the background.
  void Reclaim(const std::string& prefix);

 private:
  explicit RocksDb(rocksdb::DB* db) : db_(db) {}

  std::unique_ptr<rocksdb::DB> db_;
};

}  // namespace weft
