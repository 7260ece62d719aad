#include "server/store/rocks/items.h"

#include <array>
#include <utility>

#include "server/store/rocks/keys.h"
#include "server/store/rocks/receipts.h"
#include "server/store/rocks/salvage.h"

namespace weft {

using keys::kDerived, keys::kFraming, keys::kItem, keys::kOriginal, keys::kRevision, keys::kScene,
    keys::kThumbnail;

RocksItems::RocksItems(std::shared_ptr<RocksDb> db, CollectionRecord record, SignatureFamily family)
    : db_(std::move(db)),
      name_(record.info.name),
      prefix_(keys::Prefix(record.generation)),
      space_(family.space()),
      record_(std::move(record)),
      family_(std::move(family)),
      index_(space_),
      saved_(*db_, prefix_, record_.generation) {}

absl::StatusOr<std::shared_ptr<RocksItems>> RocksItems::Load(std::shared_ptr<RocksDb> db,
                                                             CollectionRecord record) {
  WEFT_ASSIGN_OR_RETURN(SignatureFamily family, SignatureFamily::Create(record.info.recipe));
  std::shared_ptr<RocksItems> items(
      new RocksItems(std::move(db), std::move(record), std::move(family)));
  WEFT_ASSIGN_OR_RETURN(const std::uint64_t revision,
                        items->db_->instance()->GetCounter(items->Key(kRevision, "")));
  WEFT_RETURN_IF_ERROR(items->LoadIndex(revision));
  return items;
}

absl::Status RocksItems::Drop(const Receipt& receipt) {
  const std::scoped_lock lock(drop_mutex_);
  rocksdb::WriteBatch batch;
  batch.Delete(keys::Collection(name_));
  AddReceipt(receipt, batch);
  WEFT_RETURN_IF_ERROR(db_->Commit(batch, RocksDb::Purpose::kRemove));
  dropped_ = true;
  db_->Abandon(prefix_);
  saved_.RemoveFiles();
  return absl::OkStatus();
}

CollectionInfo RocksItems::info() const {
  const std::scoped_lock lock(record_mutex_);
  return record_.info;
}

SignatureFamily RocksItems::family() const {
  const std::scoped_lock lock(record_mutex_);
  return family_;
}

absl::Status RocksItems::Settle(const Settlement& settlement) {
  // Held over the sync, which happens at most twice in a collection's life.
  const std::scoped_lock lock(record_mutex_);
  CollectionRecord record = record_;
  SignatureFamily family = family_;
  WEFT_ASSIGN_OR_RETURN(const bool news, settlement.ApplyTo(record.info, family));
  if (!news) return absl::OkStatus();
  WEFT_RETURN_IF_ERROR(Put(keys::Collection(name_), Encode(record)));
  record_ = std::move(record);
  family_ = std::move(family);
  return absl::OkStatus();
}

std::string RocksItems::Key(char kind, std::string_view name) const {
  return (prefix_ + kind).append(name);
}

absl::StatusOr<std::string> RocksItems::GetOrEmpty(char kind, std::string_view name) const {
  WEFT_ASSIGN_OR_RETURN(std::optional<std::string> bytes, db_->instance()->Get(Key(kind, name)));
  return UnlessDropped(std::move(bytes).value_or(""));
}

absl::StatusOr<std::vector<std::optional<ItemRecord>>> RocksItems::GetMany(
    std::span<const std::string> ids) const {
  std::vector<std::optional<ItemRecord>> records(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    WEFT_ASSIGN_OR_RETURN(const std::optional<std::string> bytes,
                          db_->instance()->Get(Key(kItem, ids[i])));
    if (!bytes) continue;
    WEFT_ASSIGN_OR_RETURN(records[i], DecodeItem(ids[i], *bytes));
  }
  return UnlessDropped(std::move(records));
}

absl::StatusOr<std::string> RocksItems::GetAttachment(std::string_view id, Attachment which) const {
  return GetOrEmpty(std::array{kThumbnail, kOriginal, kFraming}.at(static_cast<int>(which)), id);
}

absl::StatusOr<std::vector<ItemRecord>> RocksItems::List(std::string_view after, std::size_t limit,
                                                         const Filter& filter) const {
  std::vector<ItemRecord> records;
  const auto visit = [&](std::string_view id, std::string_view bytes) -> absl::StatusOr<bool> {
    if (id == after) return true;
    WEFT_ASSIGN_OR_RETURN(ItemRecord record, DecodeItem(id, bytes));
    if (filter.Accepts(record.item)) records.push_back(std::move(record));
    return records.size() < limit;
  };
  WEFT_RETURN_IF_ERROR(db_->instance()->Scan(Key(kItem, ""), after, visit));
  return UnlessDropped(std::move(records));
}

absl::StatusOr<std::vector<ItemWrite>> RocksItems::ListWhole(std::string_view after,
                                                             PageSize size) const {
  const auto db = db_->instance();
  rocksdb::ManagedSnapshot moment(&db->raw());
  std::vector<ItemWrite> page;
  std::size_t bytes = 0;
  const auto visit = [&](std::string_view id, std::string_view record) -> absl::StatusOr<bool> {
    if (id == after) return true;
    ItemWrite& whole = page.emplace_back();
    WEFT_ASSIGN_OR_RETURN(whole.record, DecodeItem(id, record));
    bytes += record.size();
    for (const auto& [kind, into] : {std::pair(kThumbnail, &whole.thumbnail),
                                     {kOriginal, &whole.original},
                                     {kFraming, &whole.framing}}) {
      WEFT_ASSIGN_OR_RETURN(auto value, db->Get(Key(kind, id), moment.snapshot()));
      *into = std::move(value).value_or("");
      bytes += into->size();
    }
    return page.size() < size.items && bytes < size.bytes;
  };
  WEFT_RETURN_IF_ERROR(db->Scan(Key(kItem, ""), after, visit, moment.snapshot()));
  return UnlessDropped(std::move(page));
}

absl::StatusOr<Index::Change> RocksItems::Stage(ItemWrite& write,
                                                rocksdb::WriteBatch& batch) const {
  const std::string& id = write.record.item.id;
  WEFT_ASSIGN_OR_RETURN(const std::optional<ItemRecord> stored, Get(id));
  if ((stored ? stored->version : kAbsent) != write.record.version) {
    return ChangedMeanwhile(id);
  }
  Index::Change change{.item = write.record.item};
  if (write.kind == ItemWrite::Kind::kRemove) {
    StageRemoval(id, batch);
    return change;
  }
  WEFT_ASSIGN_OR_RETURN(change.signature, space_.FromParameters(write.record.parameters));
  write.record.version = NewVersion();
  batch.Put(Key(kItem, id), Encode(write.record));
  if (write.kind == ItemWrite::Kind::kPut) {
    batch.Put(Key(kThumbnail, id), write.thumbnail);
    if (stored || !write.original.empty()) batch.Put(Key(kOriginal, id), write.original);
    if (stored || !write.framing.empty()) batch.Put(Key(kFraming, id), write.framing);
  }
  return change;
}

std::vector<absl::Status> RocksItems::Write(std::vector<ItemWrite> writes) {
  const std::string record = [this] {
    const std::scoped_lock lock(record_mutex_);
    return Encode(record_);
  }();
  const std::shared_lock not_dropping(drop_mutex_);
  std::vector<absl::Status> statuses(writes.size(),
                                     dropped_ ? NoSuchCollection(name_) : absl::OkStatus());
  if (dropped_) return statuses;
  std::vector<std::string> ids;
  ids.reserve(writes.size());
  for (const ItemWrite& write : writes) ids.push_back(write.record.item.id);
  const KeyLocks::Guard guard(item_locks_, ids);

  absl::flat_hash_set<std::string_view> seen;
  for (std::size_t i = 0; i < writes.size();) {
    const std::size_t first = i;
    rocksdb::WriteBatch batch;
    std::vector<Index::Change> changes;
    RocksDb::Purpose purpose = RocksDb::Purpose::kRemove;
    for (; i < writes.size() && batch.GetDataSize() < db_->batch_limit(); ++i) {
      absl::StatusOr<Index::Change> change =
          seen.insert(ids[i]).second ? Stage(writes[i], batch) : WrittenTwice(ids[i]);
      statuses[i] = change.status();
      if (!change.ok()) continue;
      changes.push_back(*std::move(change));
      AddReceipt(writes[i].receipt, batch);
      if (writes[i].kind != ItemWrite::Kind::kRemove) purpose = RocksDb::Purpose::kAdd;
    }
    if (changes.empty()) continue;
    NoteCollection(name_, record, batch);
    const absl::Status committed = Commit(batch, std::move(changes), purpose);
    for (absl::Status& status : std::span(statuses).subspan(first, i - first))
      status.Update(committed);
  }
  return statuses;
}

void RocksItems::StageRemoval(std::string_view id, rocksdb::WriteBatch& batch) const {
  for (const char kind : {kItem, kThumbnail, kOriginal, kFraming}) batch.Delete(Key(kind, id));
}

absl::Status RocksItems::Commit(rocksdb::WriteBatch& batch, std::vector<Index::Change> changes,
                                RocksDb::Purpose purpose) {
  const std::size_t count = changes.size();
  AddToCounter(batch, Key(kRevision, ""), count);
  for (const Index::Change& change : changes) saved_.NoteChange(change.item.id, batch);
  WEFT_RETURN_IF_ERROR(db_->Commit(batch, purpose));
  index_.Apply(std::move(changes), count);
  return absl::OkStatus();
}

absl::StatusOr<std::optional<SceneRecord>> RocksItems::GetScene(std::string_view id) const {
  WEFT_ASSIGN_OR_RETURN(const std::string bytes, GetOrEmpty(kScene, id));
  if (bytes.empty()) return std::optional<SceneRecord>();
  return DecodeScene(id, bytes);
}

absl::StatusOr<std::vector<SceneRecord>> RocksItems::ListScenes(std::string_view after,
                                                                std::size_t limit) const {
  std::vector<SceneRecord> scenes;
  const auto visit = [&](std::string_view id, std::string_view bytes) -> absl::StatusOr<bool> {
    if (id == after) return true;
    WEFT_ASSIGN_OR_RETURN(scenes.emplace_back(), DecodeScene(id, bytes));
    return scenes.size() < limit;
  };
  WEFT_RETURN_IF_ERROR(db_->instance()->Scan(Key(kScene, ""), after, visit));
  return UnlessDropped(std::move(scenes));
}

absl::Status RocksItems::PutScene(const SceneRecord& scene) {
  return Put(Key(kScene, scene.id), Encode(scene));
}

absl::StatusOr<std::size_t> RocksItems::RemoveScene(std::string_view id,
                                                    const std::string& receipt_key) {
  const std::scoped_lock alone(drop_mutex_);
  if (dropped_) return NoSuchCollection(name_);
  rocksdb::WriteBatch batch;
  batch.Delete(Key(kScene, id));
  std::vector<Index::Change> changes;
  const std::string start = std::string(id) + '#';
  const auto remove = [&](std::string_view rest, std::string_view bytes) -> absl::StatusOr<bool> {
    WEFT_ASSIGN_OR_RETURN(ItemRecord record, DecodeItem(start + std::string(rest), bytes));
    // A plain file may have been given such an id too.
    if (record.item.placement == nullptr || record.item.placement->scene != id) return true;
    StageRemoval(record.item.id, batch);
    changes.push_back({.item = {.id = std::move(record.item.id)}});
    return true;
  };
  WEFT_RETURN_IF_ERROR(db_->instance()->Scan(Key(kItem, start), "", remove));
  const std::size_t count = changes.size();
  AddReceipt({.key = receipt_key, .answer = std::to_string(count)}, batch);
  WEFT_RETURN_IF_ERROR(Commit(batch, std::move(changes), RocksDb::Purpose::kRemove));
  return count;
}

absl::StatusOr<std::string> RocksItems::GetDerived(std::string_view name) const {
  return GetOrEmpty(kDerived, name);
}

absl::Status RocksItems::PutDerived(std::string_view name, std::string_view data) {
  return Put(Key(kDerived, name), data);
}

absl::Status RocksItems::Put(const std::string& key, std::string_view value) {
  rocksdb::WriteBatch batch;
  batch.Put(key, value);
  return CommitUnlessDropped(batch);
}

absl::Status RocksItems::CommitUnlessDropped(rocksdb::WriteBatch& batch) {
  const std::shared_lock not_dropping(drop_mutex_);
  return dropped_ ? NoSuchCollection(name_) : db_->Commit(batch);
}

}  // namespace weft
