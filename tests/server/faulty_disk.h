// A file system for RocksDB that can lose power or fill up.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <string>

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include "base/mutex.h"
#include "core/random.h"

namespace weft::test {

class FaultyDisk : public rocksdb::FileSystemWrapper {
 public:
  FaultyDisk() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}

  // Call it once the store is closed. It takes every new file whose folder was not synced, and of
  // each other file's unsynced bytes it cuts off a random part, or fills one with zeros or noise.
  // Returns whether that tore a write-ahead log.
  bool LoseUnsyncedWrites(Random& random);
  // From the next sync of a write-ahead log on, nothing reaches the disk.
  void CutPowerDuringNextWrite() { cut_during_write_ = true; }
  bool IsFaulty();
  void SetFault(rocksdb::IOStatus fault);
  void SetFull(bool full) {
    SetFault(full ? rocksdb::IOStatus::NoSpace("No space left on device")
                  : rocksdb::IOStatus::OK());
  }

  const char* Name() const override { return "FaultyDisk"; }
  rocksdb::IOStatus NewWritableFile(const std::string& name, const rocksdb::FileOptions& options,
                                    std::unique_ptr<rocksdb::FSWritableFile>* result,
                                    rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus NewDirectory(const std::string& name, const rocksdb::IOOptions& options,
                                 std::unique_ptr<rocksdb::FSDirectory>* result,
                                 rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus RenameFile(const std::string& from, const std::string& to,
                               const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;
  rocksdb::IOStatus DeleteFile(const std::string& name, const rocksdb::IOOptions& options,
                               rocksdb::IODebugContext* debug) override;

 private:
  class File;
  class Folder;
  struct State {
    std::size_t written = 0, synced = 0;
    bool listed = false;  // In its folder, durably.
  };

  // Runs `change` under the lock, unless there is a fault.
  template <typename Change>
  rocksdb::IOStatus Unless(Change change) {
    const MutexLock lock(mutex_);
    return fault_.ok() ? change() : fault_;
  }

  std::atomic<bool> cut_during_write_ = false;
  // It guards the rest, which are only touched through Unless while the store is open.
  Mutex mutex_;
  rocksdb::IOStatus fault_;
  std::map<std::string, State> files_;
};

}  // namespace weft::test
