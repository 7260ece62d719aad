#include "server/scene/spool.h"

#include <algorithm>
#include <fstream>
#include <utility>

namespace weft {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kIdLength = 32, kMostUploads = 4096;

// It becomes a file's name, so it must be nothing but this.
bool IsId(std::string_view id) {
  return id.size() == kIdLength &&
         id.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Spool>> Spool::Open(const fs::path& folder, std::uint64_t limit) {
  std::unique_ptr<Spool> spool(new Spool(folder, limit));
  std::error_code error;
  fs::create_directories(folder, error);
  for (fs::directory_iterator it(folder, error), end; !error && it != end; it.increment(error)) {
    const std::string id = it->path().filename();
    if (!IsId(id)) continue;
    const auto upload = spool->uploads_[id] = std::make_shared<Upload>();
    upload->path = it->path();
    upload->size = upload->received = it->file_size(error);
  }
  if (error)
    return FailedPrecondition("{}: cannot use the spool folder: {}", folder.string(),
                              error.message());
  return spool;
}

void Spool::Upload::Resume() {
  if (hash != nullptr) return;
  std::ifstream earlier(path, std::ios::binary);
  hash = std::make_unique<UploadId>();
  received = hash->AddAll(earlier);
}

void Spool::Erase(const std::string& id) {
  std::error_code ignored;
  fs::remove(folder_ / id, ignored);
  uploads_.erase(id);
}

absl::StatusOr<std::shared_ptr<Spool::Upload>> Spool::FindOrReserve(const std::string& id,
                                                                    std::uint64_t size) {
  if (!IsId(id)) return InvalidArgument("an upload id is 32 hexadecimal digits in lower case");
  if (size == 0) return InvalidArgument("the file is empty");
  if (size > limit_)
    return InvalidArgument("the scene has {} bytes, and the server's --spool-limit allows {}", size,
                           limit_);
  const std::scoped_lock lock(mutex_);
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
    if (others + size <= limit_ && uploads_.size() < kMostUploads) break;
    if (oldest == uploads_.end())
      return ResourceExhausted("the spool folder is full of scenes that are in use");
    Erase(std::string(oldest->first));
  }
  std::shared_ptr<Upload>& upload = uploads_[id];
  if (upload == nullptr) {
    upload = std::make_shared<Upload>();
    upload->path = folder_ / id;
  }
  upload->size = size;
  upload->last_used = ++clock_;
  return upload;
}

absl::StatusOr<std::uint64_t> Spool::Append(const std::string& id, std::uint64_t size,
                                            std::uint64_t offset, std::string_view data) {
  WEFT_ASSIGN_OR_RETURN(const std::shared_ptr<Upload> upload, FindOrReserve(id, size));
  const std::scoped_lock lock(upload->mutex);
  upload->Resume();
  if (offset == upload->received && offset < size && !data.empty()) {
    if (data.size() > size - offset) return InvalidArgument("the data runs past the upload's size");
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
  return DataLoss(
      "the uploaded file does not match its id, so it changed or was damaged on the way; upload it "
      "again");
}

absl::StatusOr<Spool::Lease> Spool::Borrow(const std::string& id) {
  std::unique_lock lock(mutex_);
  if (const auto found = uploads_.find(id); found != uploads_.end()) {
    const std::shared_ptr<Upload> upload = found->second;
    lock.unlock();
    const std::scoped_lock appending(upload->mutex);
    upload->Resume();
    if (upload->hash->Finish() == id) return Lease(upload, &upload->path);
  }
  return FailedPrecondition(
      "the server has no complete upload with that id; upload the scene first");
}

void Spool::Release(Lease lease) {
  const std::string id = lease->filename();
  lease.reset();
  const std::scoped_lock lock(mutex_);
  if (const auto found = uploads_.find(id);
      found != uploads_.end() && found->second.use_count() == 1)
    Erase(id);
}

}  // namespace weft
