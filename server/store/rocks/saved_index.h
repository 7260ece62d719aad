// Which file holds a collection's index, and which items have changed since it was written.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "core/search/index.h"
#include "server/store/rocks/db.h"

namespace weft {

// Each write notes its item under the current epoch, in its own batch. Saving starts a new epoch,
// and forgets the older ones once the store names the new file. So whenever the server stops,
// the named file and the noted items together are the collection.
class SavedIndex {
 public:
  // `prefix` starts the collection's keys, and `db` must outlive this.
  SavedIndex(RocksDb& db, std::string prefix, std::uint64_t generation);

  // Fills `index` from the file, and returns the ids that have changed since. Returns nothing, and
  // leaves `index` empty, if there is no usable file. Call it first.
  absl::StatusOr<std::optional<std::vector<std::string>>> Load(const ModelSpace& space,
                                                               std::uint64_t revision,
                                                               Index& index);

  void NoteChange(std::string_view id, rocksdb::WriteBatch& batch) const;
  // Not while any write is between NoteChange and the index.
  void StartEpoch(std::uint64_t revision) { epoch_ = revision; }

  // Syncs a batch.
  using Commit = std::function<absl::Status(rocksdb::WriteBatch&)>;
  // `snapshot` was taken as the current epoch started.
  absl::Status Save(const ModelSpace& space, const IndexSnapshot& snapshot,
                    const std::stop_token& stop, const Commit& commit) const;

  // Deletes the collection's files, but for the one named `kept`.
  void RemoveFiles(const std::string& kept = "") const;

 private:
  absl::Status ForgetChangesBefore(std::uint64_t epoch, const Commit& commit) const;
  std::string ChangesFrom(std::uint64_t epoch) const {
    return fmt::format("{}u{:016x}", prefix_, epoch);
  }

  RocksDb& db_;
  std::string prefix_;
  std::filesystem::path folder_;
  std::uint64_t epoch_ = 0;  // The revision at which it started.
};

}  // namespace weft
