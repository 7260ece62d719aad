#include "tests/server/faulty_disk.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <thread>
#include <utility>

namespace weft::test {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

class FaultyDisk::File : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  File(std::unique_ptr<rocksdb::FSWritableFile> file, FaultyDisk& disk, std::string name)
      : FSWritableFileOwnerWrapper(std::move(file)), disk_(disk), name_(std::move(name)) {}

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* debug) override {
    return disk_.Unless([&] {
      disk_.files_[name_].written += data.size();
      return target()->Append(data, options, debug);
    });
  }
  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*info*/, IODebugContext* debug) override {
    return Append(data, options, debug);
  }
  // It takes a while, as a real one does, so that the power often goes during one.
  IOStatus Sync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    if (name_.ends_with(".log") && disk_.cut_during_write_.exchange(false))
      disk_.SetFault(IOStatus::IOError("the power is off"));
    return disk_.Unless([&] {
      disk_.files_[name_].synced = disk_.files_[name_].written;
      return IOStatus::OK();
    });
  }
  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override {
    return Sync(options, debug);
  }

 private:
  FaultyDisk& disk_;
  std::string name_;
};

class FaultyDisk::Folder : public rocksdb::FSDirectory {
 public:
  explicit Folder(FaultyDisk& disk) : disk_(disk) {}

  IOStatus Fsync(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    return disk_.Unless([&] {
      for (auto& [name, state] : disk_.files_) state.listed = true;
      return IOStatus::OK();
    });
  }
  IOStatus Close(const IOOptions& /*options*/, IODebugContext* /*debug*/) override {
    return IOStatus::OK();
  }

 private:
  FaultyDisk& disk_;
};

void FaultyDisk::SetFault(IOStatus fault) {
  const MutexLock lock(mutex_);
  fault_ = std::move(fault);
}

bool FaultyDisk::IsFaulty() {
  return !Unless([] { return IOStatus::OK(); }).ok();
}

bool FaultyDisk::LoseUnsyncedWrites(Random& random) {
  bool torn = false;
  for (const auto& [name, state] : std::exchange(files_, {})) {
    const int unsynced = static_cast<int>(state.written - state.synced);
    if (!state.listed) std::filesystem::remove(name);
    if (!state.listed || unsynced == 0) continue;
    const int start = random.Below(unsynced), how = random.Below(5);
    std::string hole(1 + random.Below(unsynced - start), '\0');
    if (how > 2) std::ranges::generate(hole, [&] { return static_cast<char>(random.Below(256)); });
    if (how == 0) {
      std::filesystem::resize_file(name, state.synced + start);
    } else {
      std::fstream(name).seekp(static_cast<std::streamoff>(state.synced) + start) << hole;
    }
    torn = torn || name.ends_with(".log");
  }
  SetFault(IOStatus::OK());
  return torn;
}

IOStatus FaultyDisk::NewWritableFile(const std::string& name, const rocksdb::FileOptions& options,
                                     std::unique_ptr<rocksdb::FSWritableFile>* result,
                                     IODebugContext* debug) {
  return Unless([&] {
    IOStatus status = target()->NewWritableFile(name, options, result, debug);
    if (!status.ok()) return status;
    *result = std::make_unique<File>(std::move(*result), *this, name);
    files_[name] = {};
    return status;
  });
}

IOStatus FaultyDisk::NewDirectory(const std::string& /*name*/, const IOOptions& /*options*/,
                                  std::unique_ptr<rocksdb::FSDirectory>* result,
                                  IODebugContext* /*debug*/) {
  *result = std::make_unique<Folder>(*this);
  return IOStatus::OK();
}

// A rename is taken to be durable at once, though not the bytes of the file.
IOStatus FaultyDisk::RenameFile(const std::string& from, const std::string& to,
                                const IOOptions& options, IODebugContext* debug) {
  return Unless([&] {
    if (auto renamed = files_.extract(from)) (files_[to] = renamed.mapped()).listed = true;
    return target()->RenameFile(from, to, options, debug);
  });
}

IOStatus FaultyDisk::DeleteFile(const std::string& name, const IOOptions& options,
                                IODebugContext* debug) {
  return Unless([&] {
    files_.erase(name);
    return target()->DeleteFile(name, options, debug);
  });
}

}  // namespace weft::test
