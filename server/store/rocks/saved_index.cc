#include "server/store/rocks/saved_index.h"

#include <algorithm>
#include <utility>

#include <absl/random/random.h>
#include <spdlog/spdlog.h>

#include "server/store/index_file.h"
#include "server/store/rocks/keys.h"

namespace weft {
namespace {

namespace fs = std::filesystem;

}  // namespace

SavedIndex::SavedIndex(RocksDb& db, std::string prefix, std::uint64_t generation)
    : db_(db),
      prefix_(std::move(prefix)),
      folder_(db.folder() / "index" / fmt::format("{:x}", generation)) {}

absl::StatusOr<std::optional<std::vector<std::string>>> SavedIndex::Load(const ModelSpace& space,
                                                                         std::uint64_t revision,
                                                                         Index& index) {
  epoch_ = revision;
  WEFT_ASSIGN_OR_RETURN(const std::optional<std::string> name,
                        db_.instance()->Get(prefix_ + keys::kIndexFile));
  RemoveFiles(name.value_or(""));
  if (!name) return std::nullopt;
  if (const absl::Status read = ReadIndexFile(folder_ / *name, space, index); !read.ok()) {
    spdlog::info("rebuilding an index, as {} cannot be used: {}", (folder_ / *name).string(),
                 MessageOf(read));
    return std::nullopt;
  }
  // From its own epoch, as passing the deleted notes of older ones would take long.
  std::vector<std::string> ids;
  WEFT_RETURN_IF_ERROR(db_.instance()->Scan(prefix_ + keys::kChange,
                                            name->substr(0, keys::kRevisionDigits),
                                            [&](std::string_view key, std::string_view) {
                                              ids.emplace_back(key.substr(keys::kRevisionDigits));
                                              return true;
                                            }));
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

void SavedIndex::NoteChange(std::string_view id, rocksdb::WriteBatch& batch) const {
  batch.Put(ChangesFrom(epoch_).append(id), "");
}

absl::Status SavedIndex::Save(const ModelSpace& space, const IndexSnapshot& snapshot,
                              const std::stop_token& stop, const Commit& commit) const {
  std::error_code error;
  fs::create_directories(folder_, error);
  // The file only saves time, so it must not take the room that items need.
  if (error || fs::space(folder_, error).available <
                   3 * snapshot.size() * space.row_size() * sizeof(float)) {
    return ResourceExhausted("the disk is too full");
  }
  // Its epoch, and then at random, so that a store that was put back from a copy cannot name a
  // later file.
  const std::string name = fmt::format("{:016x}-{:016x}", snapshot.revision(),
                                       absl::Uniform<std::uint64_t>(absl::BitGen()));
  rocksdb::WriteBatch batch;
  batch.Put(prefix_ + keys::kIndexFile, name);

  absl::Status status = WriteIndexFile(folder_ / name, space, snapshot, stop);
  if (status.ok()) status = commit(batch);
  status.ok() ? RemoveFiles(name) : void(fs::remove(folder_ / name, error));
  return status.ok() ? ForgetChangesBefore(snapshot.revision(), commit) : status;
}

absl::Status SavedIndex::ForgetChangesBefore(std::uint64_t epoch, const Commit& commit) const {
  constexpr std::uint32_t kKeysABatch = 4096;
  const std::string start = prefix_ + keys::kChange, end = ChangesFrom(epoch);
  rocksdb::WriteBatch batch;
  const auto forget = [&](std::string_view rest, std::string_view) -> absl::StatusOr<bool> {
    const std::string key = start + std::string(rest);
    if (key >= end) return false;
    batch.Delete(key);
    if (batch.Count() < kKeysABatch) return true;
    WEFT_RETURN_IF_ERROR(commit(batch));
    batch.Clear();
    return true;
  };
  WEFT_RETURN_IF_ERROR(db_.instance()->Scan(start, "", forget));
  return commit(batch);
}

void SavedIndex::RemoveFiles(const std::string& kept) const {
  std::error_code ignored;  // What is left only takes room.
  for (const fs::directory_entry& file : fs::directory_iterator(folder_, ignored)) {
    if (file.path().filename() != kept) fs::remove(file, ignored);
  }
  fs::remove(folder_, ignored);
}

}  // namespace weft
