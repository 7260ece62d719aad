#include "server/scene/folder_spool.h"

#include <algorithm>
#include <fstream>
#include <utility>

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostUploads = 4096;

// Whether the disk has room for the rest of an upload of `size` bytes.
bool FitsDisk(const fs::path& file, std::uint64_t size) {
  std::error_code missing, ignored;
  const std::uint64_t received = fs::file_size(file, missing);
  const std::uint64_t to_come = missing ? size : size - std::min(size, received);
  return to_come <= fs::space(file.parent_path(), ignored).available;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Spool>> FolderSpool::Open(const fs::path& folder,
                                                         std::uint64_t limit) {
  std::unique_ptr<FolderSpool> spool(new FolderSpool(folder, limit));
  const MutexLock lock(spool->mutex_);
  std::error_code error;
  fs::create_directories(folder, error);
  for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    const std::string id = it->path().filename();
    if (!IsId(id)) continue;
    const auto upload = spool->uploads_[id] = std::make_shared<Upload>();
    upload->id = id;
    upload->path = it->path();
    upload->size = it->file_size(error);
  }
  if (error)
    return FailedPrecondition("{}: cannot use the spool folder: {}", folder.string(),
                              error.message());
  return spool;
}

void FolderSpool::Upload::Resume() {
  if (hash != nullptr) return;
  std::ifstream earlier(path, std::ios::binary);
  hash = std::make_unique<UploadId>();
  received = hash->AddAll(earlier);
}

void FolderSpool::Erase(const std::string& id) {
  std::error_code ignored;
  fs::remove(folder_ / id, ignored);
  uploads_.erase(id);
}

absl::StatusOr<std::shared_ptr<FolderSpool::Upload>> FolderSpool::FindOrReserve(
    const std::string& id, std::uint64_t size) {
  WEFT_RETURN_IF_ERROR(CheckUpload(id, size, limit_));
  const MutexLock lock(mutex_);
  while (true) {
    std::uint64_t others = 0;
    auto oldest = uploads_.end();
    for (auto it = uploads_.begin(); it != uploads_.end(); ++it) {
      if (it->first == id) continue;
      others += it->second->size;
      if (it->second.use_count() == 1 &&
          (oldest == uploads_.end() || it->second->last_used < oldest->second->last_used))
        oldest = it;
    }
    const bool fits_disk = FitsDisk(folder_ / id, size);
    if (fits_disk && others + size <= limit_ && uploads_.size() < kMostUploads) break;
    if (oldest == uploads_.end() && !fits_disk) {
      // What came so far would only keep the disk full.
      if (uploads_.contains(id) && uploads_[id].use_count() == 1) Erase(id);
      return ResourceExhausted("the server's disk is too full for a scene of {} bytes", size);
    }
    if (oldest == uploads_.end())
      return ResourceExhausted("the spool folder is full of scenes that are in use");
    Erase(std::string(oldest->first));
  }
  std::shared_ptr<Upload>& upload = uploads_[id];
  if (upload == nullptr) {
    upload = std::make_shared<Upload>();
    upload->id = id;
    upload->path = folder_ / id;
  }
  upload->size = size;
  upload->last_used = ++clock_;
  return upload;
}

absl::StatusOr<std::uint64_t> FolderSpool::Append(const std::string& id, std::uint64_t size,
                                                  std::uint64_t offset, std::string_view data) {
  WEFT_ASSIGN_OR_RETURN(const std::shared_ptr<Upload> upload, FindOrReserve(id, size));
  const MutexLock lock(upload->mutex);
  upload->Resume();
  if (offset == upload->received && offset < size && !data.empty()) {
    if (data.size() > size - offset) return RunsPastItsSize();
    std::ofstream file(upload->path, std::ios::binary | std::ios::app);
    if (!(file << data).flush()) {
      upload->hash = nullptr;  // Some of it may have been written.
      return ResourceExhausted("cannot write to the spool folder; the server's disk may be full");
    }
    upload->hash->Add(data);
    upload->received += data.size();
  }
  if (upload->received < size || (upload->received == size && upload->hash->Finish() == id))
    return upload->received;
  std::error_code ignored;
  fs::remove(upload->path, ignored);
  upload->hash = nullptr;
  return DoesNotMatchItsId();
}

absl::StatusOr<FolderSpool::Lease> FolderSpool::Borrow(const std::string& id) {
  std::shared_ptr<Upload> upload;
  if (const MutexLock lock(mutex_); uploads_.contains(id)) upload = uploads_[id];
  if (upload == nullptr) return NoSuchUpload();
  const MutexLock appending(upload->mutex);
  upload->Resume();
  if (upload->hash->Finish() != id) return NoSuchUpload();
  return upload;
}

void FolderSpool::Release(Lease lease) {
  const std::string id = lease->id;
  lease.reset();
  const MutexLock lock(mutex_);
  if (const auto found = uploads_.find(id);
      found != uploads_.end() && found->second.use_count() == 1)
    Erase(id);
}

}  // namespace weft
