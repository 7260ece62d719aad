// One opening of a RocksDB database, with Weft's options.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <rocksdb/db.h>

#include "base/status.h"

namespace weft {

// A full disk is RESOURCE_EXHAUSTED, damage is DATA_LOSS, and other I/O errors are UNAVAILABLE.
absl::Status FromRocks(const rocksdb::Status& status);

// The options that every opening needs. `env` is the file system, or null for the real one.
absl::StatusOr<rocksdb::Options> BaseOptions(rocksdb::Env* env);

// Bytes for RocksDB to read in place of some logs or a manifest, by file name. A repair is made by
// opening the database with these, so no file is ever changed in place.
using StandIns = std::map<std::string, std::string>;

// Thread-safe. Its reads go on working after a failure has stopped its writes.
class RocksInstance {
 public:
  enum class Mode : std::uint8_t { kReadOnly, kWritable };

  // A read-only instance takes no lock, and writes nothing.
  static absl::StatusOr<std::shared_ptr<RocksInstance>> Open(rocksdb::Options options,
                                                             const std::filesystem::path& folder,
                                                             Mode mode, StandIns stand_ins = {});

  rocksdb::DB& raw() const { return *db_; }
  bool writable() const { return mode_ == Mode::kWritable; }

  absl::StatusOr<std::optional<std::string>> Get(std::string_view key,
                                                 const rocksdb::Snapshot* moment = nullptr) const;
  // A counter that was never added to is 0.
  absl::StatusOr<std::uint64_t> GetCounter(std::string_view key) const;

  // Returns whether to go on. Keys come without their prefix.
  using Visitor = std::function<absl::StatusOr<bool>(std::string_view key, std::string_view value)>;
  // Visits the keys that start with `prefix` in order, from `prefix + from`.
  absl::Status Scan(std::string_view prefix, std::string_view from, const Visitor& visit,
                    const rocksdb::Snapshot* moment = nullptr) const;

 private:
  explicit RocksInstance(Mode mode) : mode_(mode) {}

  Mode mode_;
  std::unique_ptr<rocksdb::Env> env_;
  std::unique_ptr<rocksdb::DB> db_;
};

// Concurrent additions to one counter do not conflict.
void AddToCounter(rocksdb::WriteBatch& batch, std::string_view key, std::uint64_t amount);

// The first key after all that start with `prefix`.
std::string EndOf(std::string prefix);

}  // namespace weft
