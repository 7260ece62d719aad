// Deletes whole ranges of keys by leaving them out of compactions.
//
// RocksDB has range deletions, but in Debian's build one that is in memory when the disk fills
// fails an assertion, and so ends the program.
#pragma once

#include <optional>
#include <set>
#include <string>

#include <rocksdb/compaction_filter.h>

#include "base/mutex.h"

namespace weft {

// Thread-safe. No prefix may start with another.
class AbandonedKeys : public rocksdb::CompactionFilter {
 public:
  void Add(const std::string& prefix) {
    const MutexLock lock(mutex_);
    prefixes_.insert(prefix);
  }
  void Remove(const std::string& prefix) {
    const MutexLock lock(mutex_);
    prefixes_.erase(prefix);
  }
  std::optional<std::string> Any() const {
    const MutexLock lock(mutex_);
    return prefixes_.empty() ? std::nullopt : std::optional(*prefixes_.begin());
  }

  const char* Name() const override { return "AbandonedKeys"; }
  Decision FilterV2(int /*level*/, const rocksdb::Slice& key, ValueType /*type*/,
                    const rocksdb::Slice& /*value*/, std::string* /*changed*/,
                    std::string* /*skip_until*/) const override {
    return Decide(key.ToStringView());
  }
  // Spares reading the blob.
  Decision FilterBlobByKey(int /*level*/, const rocksdb::Slice& key, std::string* /*changed*/,
                           std::string* /*skip_until*/) const override {
    return Decide(key.ToStringView());
  }

 private:
  Decision Decide(std::string_view key) const {
    const MutexLock lock(mutex_);
    const auto after = prefixes_.upper_bound(key);
    return after != prefixes_.begin() && key.starts_with(*std::prev(after)) ? Decision::kRemove
                                                                            : Decision::kKeep;
  }

  mutable Mutex mutex_;
  std::set<std::string, std::less<>> prefixes_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace weft
