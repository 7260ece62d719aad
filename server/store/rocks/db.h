// The embedded database, kept open through full disks, I/O errors and power cuts.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include <rocksdb/write_batch.h>

#include "base/mutex.h"
#include "server/store/rocks/abandoned_keys.h"
#include "server/store/rocks/disk_reserve.h"
#include "server/store/rocks/instance.h"
#include "server/store/rocks/options.h"
#include "server/trouble.h"

namespace weft {

// After any failed write RocksDB refuses all others until it is opened again. This class does that
// in the background, as soon as the disk works, while reads go on. A write that failed is never
// applied by it. Thread-safe.
class RocksDb {
 public:
  // Creates the database if `folder` has none. Refuses, unchanged, one that is in use, damaged or
  // of a newer format. If it can be read but not yet written, it opens read-only for the time
  // being.
  static absl::StatusOr<std::shared_ptr<RocksDb>> Open(const std::filesystem::path& folder,
                                                       const RocksOptions& given);
  ~RocksDb();

  const std::filesystem::path& folder() const { return folder_; }

  // The database to read from. Do not keep it for longer than one job, since a recovery waits for
  // it to be let go.
  std::shared_ptr<const RocksInstance> instance() const;

  enum class Purpose : std::uint8_t {
    kAdd,
    kRemove,  // Such a write may use the reserve, so it works on a full disk.
  };
  // Atomic, and synced before it returns. Concurrent calls share a sync.
  absl::Status Commit(rocksdb::WriteBatch& batch, Purpose purpose = Purpose::kAdd);

  // A writer that can should commit its batch once it has this many bytes. The logs then never hold
  // more than the reserve has room to replay.
  std::size_t batch_limit() const { return options_.write_buffer_size / 4; }

  // Why writes are refused, if they are.
  std::optional<Trouble> trouble() const;

  // Compaction waits for this, so that it takes no core from loading the indexes.
  void StartCompacting() { may_compact_ = true; }

  // The keys that start with `prefix` will never be read again. This is not kept over a restart.
  void Abandon(const std::string& prefix);
  // Gives the space of abandoned, removed and replaced values back to the file system. It may take
  // long. Call it again and again, from one thread.
  void Reclaim(const std::stop_token& stop);

 private:
  using Clock = std::chrono::steady_clock;
  class FailureListener;

  explicit RocksDb(const std::filesystem::path& folder) : folder_(folder), reserve_(folder) {}

  absl::Status Lock();
  absl::Status OpenFirst(bool salvage);
  absl::Status OpenWritable(const StandIns& stand_ins);
  absl::Status Write(rocksdb::WriteBatch& batch);
  void Fail(const absl::Status& status);

  // These are the work of `watcher_`.
  void Watch();
  absl::Status Reopen();
  void CheckSpace();
  void Seal();

  std::uint64_t FreeSpace() const;

  const std::filesystem::path folder_;
  int folder_lock_ = -1;
  DiskReserve reserve_;
  AbandonedKeys abandoned_;
  rocksdb::Options options_;

  std::atomic<bool> may_compact_ = false;
  std::atomic<bool> full_ = false;  // Too little is free for anything but removals.
  // A compaction that filled the disk is not tried again until this much is free.
  std::atomic<std::uint64_t> room_to_compact_ = 0;
  std::atomic<bool> compaction_filled_disk_ = false;
  std::atomic<bool> removed_since_reclaim_ = false;

  mutable Mutex mutex_;
  ConditionVariable changed_;  // Signalled when `failure_` clears, and when a writer leaves.
  absl::Status failure_ ABSL_GUARDED_BY(mutex_);  // Why the instance cannot be written to.
  int writers_ ABSL_GUARDED_BY(mutex_) = 0;
  // When the log's last write was made, unless Seal has followed it.
  std::optional<Clock::time_point> unsealed_since_ ABSL_GUARDED_BY(mutex_);
  std::shared_ptr<RocksInstance> instance_ ABSL_GUARDED_BY(mutex_);

  // Only `watcher_` uses these.
  std::shared_ptr<RocksInstance> retired_;  // The failed instance, until its last reader leaves.
  StandIns stand_ins_;                      // What the next writable instance is to be opened with.
  Clock::time_point next_reopening_;

  std::jthread watcher_;
};

}  // namespace weft
