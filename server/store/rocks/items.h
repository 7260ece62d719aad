// One collection's records in the embedded store.
#pragma once

#include <atomic>
#include <memory>

#include "server/key_locks.h"
#include "server/shared_mutex.h"
#include "server/store/rocks/db.h"
#include "server/store/store.h"

namespace weft {

// Each write also notes its item's id under the current revision, in the same batch. ChangesSince
// reads those notes, and saving an index forgets the ones that its file has made needless.
class RocksItems : public ItemStore, public IndexFiles {
 public:
  // `record` is the collection's own, encoded.
  static absl::StatusOr<std::shared_ptr<RocksItems>> Open(std::shared_ptr<RocksDb> db,
                                                          std::string name,
                                                          std::uint64_t generation,
                                                          std::string record);
  // Deletes the saved index of a generation, but for the file named `kept`.
  static void RemoveIndexFiles(const RocksDb& db, std::uint64_t generation,
                               const std::string& kept = "");

  // Replaces the collection's record.
  absl::Status PutRecord(const std::string& record);
  // Removes the collection's record and all its data, once the writes under way have ended.
  absl::Status Drop(const Receipt& receipt);

  absl::StatusOr<std::vector<std::optional<ItemRecord>>> GetMany(
      std::span<const std::string> ids) const override;
  absl::StatusOr<std::string> GetAttachment(std::string_view id, Attachment which) const override;
  absl::StatusOr<std::vector<ItemRecord>> List(std::string_view after, std::size_t limit,
                                               const Filter& filter) const override;
  absl::StatusOr<std::vector<ItemWrite>> ListWhole(std::string_view after,
                                                   PageSize size) const override;
  absl::StatusOr<std::map<std::string, std::size_t>> CountLabels() const override;
  std::vector<absl::Status> Write(std::span<const ItemWrite> writes,
                                  const Sketching& sketching) override;
  absl::StatusOr<Changes> ChangesSince(const Revision& since) const override;
  absl::StatusOr<std::string> GetExtra(Extra kind, std::string_view name) const override;
  absl::StatusOr<std::map<std::string, std::string>> ListExtras(Extra kind, std::string_view after,
                                                                std::size_t limit) const override;
  absl::Status PutExtra(Extra kind, std::string_view name, std::string_view value) override;
  absl::StatusOr<std::shared_ptr<void>> LockScene(const std::string& id) override;
  absl::StatusOr<std::vector<std::string>> RemoveScene(std::string_view id,
                                                       const std::string& receipt_key) override;

  absl::StatusOr<std::optional<File>> LastSaved() const override;
  absl::Status Save(
      const Revision& revision, std::size_t bytes,
      const std::function<absl::Status(const std::filesystem::path&)>& write) override;

 private:
  RocksItems(std::shared_ptr<RocksDb> db, std::string name, std::uint64_t generation,
             std::string record);

  // What is read of a dropped collection may be only part of it.
  template <typename T>
  absl::StatusOr<T> UnlessDropped(T read) const {
    if (dropped_) return NoSuchCollection(name_);
    return read;
  }

  std::string Key(char kind, std::string_view name) const;
  absl::StatusOr<std::string> GetOrEmpty(char kind, std::string_view name) const;
  absl::Status CommitUnlessDropped(rocksdb::WriteBatch& batch);

  absl::Status Stage(const ItemWrite& write, rocksdb::WriteBatch& batch) const;
  void StageRemoval(std::string_view id, rocksdb::WriteBatch& batch) const;
  // Syncs `batch`, which changes the items `ids`.
  absl::Status Commit(rocksdb::WriteBatch& batch, std::span<const std::string> ids,
                      RocksDb::Purpose purpose) ABSL_SHARED_LOCKS_REQUIRED(writes_);
  absl::Status ForgetChangesBefore(std::uint64_t revision);

  const std::shared_ptr<RocksDb> db_;
  const std::string name_;
  const std::uint64_t generation_;
  const std::string prefix_;

  KeyLocks item_locks_;  // An item's is held from the check of its version until its write is done.
  KeyLocks scene_locks_;
  // Writes of items share it. Whatever must see none under way holds it alone.
  mutable SharedMutex writes_;
  std::string record_ ABSL_GUARDED_BY(writes_);
  std::atomic<std::uint64_t> revision_ = 0;
  std::atomic<bool> dropped_ = false;
};

}  // namespace weft
