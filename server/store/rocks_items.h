// One collection in the embedded store, with its index in memory.
#pragma once

#include <memory>
#include <mutex>
#include <shared_mutex>

#include "server/store/codec.h"
#include "server/store/key_locks.h"
#include "server/store/rocks_db.h"
#include "server/store/store.h"

namespace weft {

inline constexpr std::string_view kCollectionPrefix = "c/";

class RocksItems : public ItemStore, public CandidateSource {
 public:
  // Reads every item into the index.
  static absl::StatusOr<std::shared_ptr<RocksItems>> Load(std::shared_ptr<RocksDb> db,
                                                          CollectionRecord record);

  // Removes the collection's record and all its data, once the writes under way have ended.
  absl::Status Drop();

  CollectionInfo info() const override;
  SignatureFamily family() const override;
  absl::Status Settle(const Settlement& settlement) override;
  const CandidateSource& candidates() const override { return *this; }
  absl::StatusOr<std::size_t> Count() const override { return index_.Snapshot().size(); }
  absl::StatusOr<std::optional<ItemRecord>> Get(std::string_view id) const override;
  absl::StatusOr<std::string> GetAttachment(std::string_view id, Attachment which) const override;
  absl::StatusOr<std::vector<ItemRecord>> List(std::string_view after, std::size_t limit,
                                               const Filter& filter) const override;
  std::vector<absl::Status> Write(std::vector<ItemWrite> writes) override;
  absl::StatusOr<std::optional<SceneRecord>> GetScene(std::string_view id) const override;
  absl::Status PutScene(const SceneRecord& scene) override;
  absl::StatusOr<std::size_t> RemoveScene(std::string_view id) override;
  absl::StatusOr<std::string> GetDerived(std::string_view name) const override;
  absl::Status PutDerived(std::string_view name, std::string_view data) override;

  absl::StatusOr<SearchResult> Nearest(const Signature& query,
                                       const SearchOptions& options) const override;
  absl::StatusOr<IndexSnapshot> Snapshot() const override { return index_.Snapshot(); }

 private:
  RocksItems(std::shared_ptr<RocksDb> db, CollectionRecord record, SignatureFamily family);

  std::string Key(char kind, std::string_view name) const;
  absl::StatusOr<std::string> GetOrEmpty(char kind, std::string_view name) const;
  absl::Status LoadIndex();
  absl::Status Put(const std::string& key, std::string_view value);
  void StageRemoval(std::string_view id, rocksdb::WriteBatch& batch) const;
  // Syncs `batch`, and then shows `changes` to searches.
  absl::Status Commit(rocksdb::WriteBatch& batch, std::vector<Index::Change> changes);
  absl::StatusOr<Index::Change> Stage(ItemWrite& write, rocksdb::WriteBatch& batch) const;

  std::shared_ptr<RocksDb> db_;
  std::string name_, prefix_;
  const ModelSpace& space_;

  mutable std::mutex record_mutex_;
  CollectionRecord record_;
  SignatureFamily family_;

  Index index_;

  // Held from a write's version check until the index has it, so the two always agree.
  KeyLocks item_locks_;
  // Writes share it. Removing a scene or the whole collection takes it alone.
  std::shared_mutex drop_mutex_;
  bool dropped_ = false;
};

}  // namespace weft
