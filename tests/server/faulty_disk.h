// A file system for RocksDB that can lose power or fill up.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include <rocksdb/env.h>
#include <rocksdb/file_system.h>

#include "core/random.h"

namespace weft::test {

class FaultyDisk : public rocksdb::FileSystemWrapper {
 public:
  FaultyDisk() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}

  // From now on nothing reaches the disk.
  void CutPower() { SetFault(rocksdb::IOStatus::IOError("the power is off")); }
  // Once the store is closed. Takes a random part of each file's unsynced bytes, and every new file
  // whose folder was not synced. Returns how many bytes were lost.
  std::size_t LoseUnsyncedWrites(Random& random);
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
  rocksdb::IOStatus GetFreeSpace(const std::string& path, const rocksdb::IOOptions& options,
                                 std::uint64_t* space, rocksdb::IODebugContext* debug) override;

 private:
  class File;
  class Folder;
  struct State {
    std::size_t written = 0, synced = 0;
    bool listed = false;  // In its folder, durably.
  };

  void SetFault(rocksdb::IOStatus fault);
  // Runs `change` under the lock, unless there is a fault.
  template <typename Change>
  rocksdb::IOStatus Unless(Change change) {
    const std::scoped_lock lock(mutex_);
    return fault_.ok() ? change() : fault_;
  }

  std::mutex mutex_;
  rocksdb::IOStatus fault_;
  std::map<std::string, State> files_;
};

}  // namespace weft::test
