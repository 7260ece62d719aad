// One collection in the embedded store, with its index in memory.
#pragma once

#include <atomic>

#include <memory>
#include <mutex>

#include "server/key_locks.h"
#include "server/store/codec.h"
#include "server/store/rocks/db.h"
#include "server/store/rocks/saved_index.h"
#include "server/store/store.h"
#include "server/writer_first_mutex.h"

namespace weft {

class RocksItems : public ItemStore, public CandidateSource {
 public:
  // Reads the saved index, and the items that it lacks.
  static absl::StatusOr<std::shared_ptr<RocksItems>> Load(std::shared_ptr<RocksDb> db,
                                                          CollectionRecord record);

  const std::string& prefix() const { return prefix_; }

  // Removes the collection's record and all its data, once the writes under way have ended.
  absl::Status Drop(const Receipt& receipt);

  // The upkeep of the index. Each is called again and again, by one thread.
  void MaintainIndex(const std::stop_token& stop);
  void SaveIndexIfDue(const std::stop_token& stop);

  CollectionInfo info() const override;
  SignatureFamily family() const override;
  absl::Status Settle(const Settlement& settlement) override;
  const CandidateSource& candidates() const override { return *this; }
  absl::StatusOr<std::size_t> Count() const override { return index_.Snapshot().size(); }
  absl::StatusOr<std::map<std::string, std::size_t>> CountLabels() const override {
    return index_.Snapshot().CountLabels();
  }
  absl::StatusOr<std::vector<std::optional<ItemRecord>>> GetMany(
      std::span<const std::string> ids) const override;
  absl::StatusOr<std::string> GetAttachment(std::string_view id, Attachment which) const override;
  absl::StatusOr<std::vector<ItemRecord>> List(std::string_view after, std::size_t limit,
                                               const Filter& filter) const override;
  absl::StatusOr<std::vector<ItemWrite>> ListWhole(std::string_view after,
                                                   PageSize size) const override;
  std::vector<absl::Status> Write(std::vector<ItemWrite> writes) override;
  absl::StatusOr<std::optional<SceneRecord>> GetScene(std::string_view id) const override;
  absl::StatusOr<std::vector<SceneRecord>> ListScenes(std::string_view after,
                                                      std::size_t limit) const override;
  absl::StatusOr<std::shared_ptr<void>> LockScene(const std::string& id) override {
    return std::make_shared<KeyLocks::Guard>(scene_locks_, std::vector{id});
  }
  absl::Status PutScene(const SceneRecord& scene) override;
  absl::StatusOr<std::size_t> RemoveScene(std::string_view id,
                                          const std::string& receipt_key) override;
  absl::StatusOr<std::string> GetDerived(std::string_view name) const override;
  absl::Status PutDerived(std::string_view name, std::string_view data) override;

  absl::StatusOr<SearchResult> Nearest(const Signature& query,
                                       const SearchOptions& options) const override {
    return index_.Snapshot().Nearest(query.data(), options);
  }
  absl::StatusOr<IndexSnapshot> Snapshot() const override { return index_.Snapshot(); }

 private:
  RocksItems(std::shared_ptr<RocksDb> db, CollectionRecord record, SignatureFamily family);

  // What is read of a dropped collection may be only part of it.
  template <typename T>
  absl::StatusOr<T> UnlessDropped(T read) const {
    if (dropped_) return NoSuchCollection(name_);
    return read;
  }

  std::string Key(char kind, std::string_view name) const;
  absl::StatusOr<std::string> GetOrEmpty(char kind, std::string_view name) const;
  absl::Status LoadIndex(std::uint64_t revision);

  absl::Status Put(const std::string& key, std::string_view value);
  absl::Status CommitUnlessDropped(rocksdb::WriteBatch& batch);
  void StageRemoval(std::string_view id, rocksdb::WriteBatch& batch) const;
  // Syncs `batch`, and then shows `changes` to searches.
  absl::Status Commit(rocksdb::WriteBatch& batch, std::vector<Index::Change> changes,
                      RocksDb::Purpose purpose);
  absl::StatusOr<Index::Change> Stage(ItemWrite& write, rocksdb::WriteBatch& batch) const;

  std::shared_ptr<RocksDb> db_;
  std::string name_, prefix_;
  const ModelSpace& space_;

  mutable std::mutex record_mutex_;
  CollectionRecord record_;
  SignatureFamily family_;

  Index index_;
  SavedIndex saved_;
  std::uint64_t saved_revision_ = 0;  // The saved index is as good as one of this revision.
  std::atomic<std::uint64_t> maintained_revision_ = 0;  // The last that MaintainIndex finished.
  std::atomic<int> quiet_rounds_ = 0;                   // Its calls since the revision last rose.

  // Held from a write's version check until the index has it, so the two always agree.
  KeyLocks item_locks_;
  KeyLocks scene_locks_;
  // Writes share it. Removing a scene or the collection, and starting an epoch, take it alone.
  WriterFirstMutex drop_mutex_;
  std::atomic<bool> dropped_ = false;
};

}  // namespace weft
