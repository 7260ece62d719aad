// The part of RocksItems that tells what has changed, and keeps the file of a saved index.

#include <algorithm>

#include <absl/random/random.h>

#include "server/store/rocks/items.h"
#include "server/store/rocks/keys.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

fs::path IndexFolder(const RocksDb& db, std::uint64_t generation) {
  return db.folder() / "index" / fmt::format("{:x}", generation);
}

}  // namespace

absl::StatusOr<Changes> RocksItems::ChangesSince(const Revision& since) const {
  // A write that is under way has noted its items under an earlier revision than it will end at.
  const ExclusiveLock alone(writes_);
  Changes changes{.revision = {revision_}};
  WEFT_ASSIGN_OR_RETURN(const std::optional<File> saved, LastSaved());
  if (since.empty() || since > changes.revision || (saved && since < saved->revision))
    return changes;
  std::vector<std::string>& ids = changes.ids.emplace();
  WEFT_RETURN_IF_ERROR(db_->instance()->Scan(Key(keys::kChange, ""), keys::RevisionText(since[0]),
                                             [&](std::string_view key, std::string_view) {
                                               ids.emplace_back(key.substr(keys::kRevisionDigits));
                                               return true;
                                             }));
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return changes;
}

absl::StatusOr<std::optional<IndexFiles::File>> RocksItems::LastSaved() const {
  WEFT_ASSIGN_OR_RETURN(const std::string name, GetOrEmpty(keys::kIndexFile, ""));
  if (name.empty()) return std::nullopt;
  return File{.path = IndexFolder(*db_, generation_) / name,
              .revision = {std::strtoull(name.c_str(), nullptr, 16)}};
}

absl::Status RocksItems::Save(const Revision& revision, std::size_t bytes,
                              const std::function<absl::Status(const fs::path&)>& write) {
  const fs::path folder = IndexFolder(*db_, generation_);
  std::error_code error;
  fs::create_directories(folder, error);
  // The file only saves time, so it must leave most of the room to the items.
  if (error || fs::space(folder, error).available < 3 * bytes)
    return ResourceExhausted("the disk is too full");
  // The name ends at random, so that a store that was put back from a copy cannot name a later
  // file.
  const std::string name = fmt::format("{}-{:016x}", keys::RevisionText(revision[0]),
                                       absl::Uniform<std::uint64_t>(absl::BitGen()));
  rocksdb::WriteBatch batch;
  batch.Put(Key(keys::kIndexFile, ""), name);
  absl::Status status = write(folder / name);
  if (status.ok()) status = CommitUnlessDropped(batch);
  if (!status.ok()) {
    fs::remove(folder / name, error);
    return status;
  }
  RemoveIndexFiles(*db_, generation_, name);
  return ForgetChangesBefore(revision[0]);
}

absl::Status RocksItems::ForgetChangesBefore(std::uint64_t revision) {
  // Small batches keep other writers from waiting long.
  constexpr std::uint32_t kKeysPerBatch = 4096;
  const std::string end = keys::RevisionText(revision);
  rocksdb::WriteBatch batch;
  const auto forget = [&](std::string_view note, std::string_view) -> absl::StatusOr<bool> {
    if (note >= end) return false;
    batch.Delete(Key(keys::kChange, note));
    if (batch.Count() < kKeysPerBatch) return true;
    WEFT_RETURN_IF_ERROR(CommitUnlessDropped(batch));
    batch.Clear();
    return true;
  };
  WEFT_RETURN_IF_ERROR(db_->instance()->Scan(Key(keys::kChange, ""), "", forget));
  return CommitUnlessDropped(batch);
}

void RocksItems::RemoveIndexFiles(const RocksDb& db, std::uint64_t generation,
                                  const std::string& kept) {
  std::error_code ignored;  // What is left only takes room.
  for (const fs::directory_entry& file :
       fs::directory_iterator(IndexFolder(db, generation), ignored)) {
    if (file.path().filename() != kept) fs::remove(file, ignored);
  }
  fs::remove(IndexFolder(db, generation), ignored);
}

}  // namespace weft
