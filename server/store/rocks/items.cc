#include "server/store/rocks/items.h"

#include <array>
#include <utility>

#include "server/store/codec.h"
#include "server/store/rocks/keys.h"
#include "server/store/rocks/receipts.h"
#include "server/store/rocks/salvage.h"

namespace weft {

using keys::kDerived, keys::kRegion, keys::kItem, keys::kOriginal, keys::kRevision, keys::kScene,
    keys::kThumbnail;

namespace {

char KeyKindOf(Extra kind) { return kind == Extra::kScene ? kScene : kDerived; }

}  // namespace

RocksItems::RocksItems(std::shared_ptr<RocksDb> db, std::string name, std::uint64_t generation,
                       std::string record)
    : db_(std::move(db)),
      name_(std::move(name)),
      generation_(generation),
      prefix_(keys::Prefix(generation)),
      record_(std::move(record)) {}

absl::StatusOr<std::shared_ptr<RocksItems>> RocksItems::Open(std::shared_ptr<RocksDb> db,
                                                             std::string name,
                                                             std::uint64_t generation,
                                                             std::string record) {
  std::shared_ptr<RocksItems> items(
      new RocksItems(std::move(db), std::move(name), generation, std::move(record)));
  WEFT_ASSIGN_OR_RETURN(items->revision_,
                        items->db_->instance()->GetCounter(items->Key(kRevision, "")));
  // A save that was cut short may have left a file.
  WEFT_ASSIGN_OR_RETURN(const std::string saved, items->GetOrEmpty(keys::kIndexFile, ""));
  RemoveIndexFiles(*items->db_, generation, saved);
  return items;
}

absl::Status RocksItems::PutRecord(const std::string& record) {
  const ExclusiveLock alone(writes_);
  rocksdb::WriteBatch batch;
  batch.Put(keys::Collection(name_), record);
  WEFT_RETURN_IF_ERROR(db_->Commit(batch));
  record_ = record;
  return absl::OkStatus();
}

absl::Status RocksItems::Drop(const Receipt& receipt) {
  const ExclusiveLock alone(writes_);
  rocksdb::WriteBatch batch;
  batch.Delete(keys::Collection(name_));
  AddReceipt(receipt, batch);
  WEFT_RETURN_IF_ERROR(db_->Commit(batch, RocksDb::Purpose::kRemove));
  dropped_ = true;
  db_->Abandon(prefix_);
  RemoveIndexFiles(*db_, generation_);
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
  return GetOrEmpty(std::array{kThumbnail, kOriginal, kRegion}.at(static_cast<int>(which)), id);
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
                                     {kRegion, &whole.encoded_region}}) {
      WEFT_ASSIGN_OR_RETURN(auto value, db->Get(Key(kind, id), moment.snapshot()));
      *into = std::move(value).value_or("");
      bytes += into->size();
    }
    return page.size() < size.items && bytes < size.bytes;
  };
  WEFT_RETURN_IF_ERROR(db->Scan(Key(kItem, ""), after, visit, moment.snapshot()));
  return UnlessDropped(std::move(page));
}

absl::StatusOr<std::map<std::string, std::size_t>> RocksItems::CountLabels() const {
  std::map<std::string, std::size_t> counts;
  const auto count = [&](std::string_view id, std::string_view bytes) -> absl::StatusOr<bool> {
    WEFT_ASSIGN_OR_RETURN(const ItemRecord record, DecodeItem(id, bytes));
    ++counts[record.item.label];
    return true;
  };
  WEFT_RETURN_IF_ERROR(db_->instance()->Scan(Key(kItem, ""), "", count));
  return UnlessDropped(std::move(counts));
}

absl::Status RocksItems::Stage(const ItemWrite& write, rocksdb::WriteBatch& batch) const {
  const std::string& id = write.record.item.id;
  WEFT_ASSIGN_OR_RETURN(const auto found, GetMany({&id, 1}));
  const std::optional<ItemRecord>& stored = found.front();
  if ((stored ? stored->version : kAbsent) != write.record.version) return ChangedMeanwhile(id);
  if (write.kind == ItemWrite::Kind::kRemove) {
    StageRemoval(id, batch);
  } else {
    batch.Put(Key(kItem, id), Encode(write.record, NewVersion()));
  }
  if (write.kind == ItemWrite::Kind::kPut) {
    batch.Put(Key(kThumbnail, id), write.thumbnail);
    if (stored || !write.original.empty()) batch.Put(Key(kOriginal, id), write.original);
    if (stored || !write.encoded_region.empty()) batch.Put(Key(kRegion, id), write.encoded_region);
  }
  AddReceipt(write.receipt, batch);
  return absl::OkStatus();
}

void RocksItems::StageRemoval(std::string_view id, rocksdb::WriteBatch& batch) const {
  for (const char kind : {kItem, kThumbnail, kOriginal, kRegion}) batch.Delete(Key(kind, id));
}

std::vector<absl::Status> RocksItems::Write(std::span<const ItemWrite> writes,
                                            const Sketching& /*sketching*/) {
  std::vector<std::string> ids(writes.size());
  std::ranges::transform(writes, ids.begin(),
                         [](const auto& write) { return write.record.item.id; });
  const SharedLock writing(writes_);
  const KeyLocks::Guard guard(item_locks_, ids);
  std::vector<absl::Status> statuses(writes.size());
  absl::flat_hash_set<std::string_view> seen;
  for (std::size_t i = 0; i < writes.size();) {
    const std::size_t first = i;
    rocksdb::WriteBatch batch;
    std::vector<std::string> staged;
    RocksDb::Purpose purpose = RocksDb::Purpose::kRemove;
    for (; i < writes.size() && batch.GetDataSize() < db_->batch_limit(); ++i) {
      statuses[i] = seen.insert(ids[i]).second ? Stage(writes[i], batch) : WrittenTwice(ids[i]);
      if (!statuses[i].ok()) continue;
      staged.push_back(ids[i]);
      if (writes[i].kind != ItemWrite::Kind::kRemove) purpose = RocksDb::Purpose::kAdd;
    }
    if (staged.empty()) continue;
    const absl::Status committed = Commit(batch, staged, purpose);
    for (absl::Status& status : std::span(statuses).subspan(first, i - first))
      status.Update(committed);
  }
  return statuses;
}

absl::Status RocksItems::Commit(rocksdb::WriteBatch& batch, std::span<const std::string> ids,
                                RocksDb::Purpose purpose) {
  NoteCollection(name_, record_, batch);
  AddToCounter(batch, Key(kRevision, ""), ids.size());
  const std::string changes = Key(keys::kChange, keys::RevisionText(revision_));
  for (const std::string& id : ids) batch.Put(changes + id, "");
  WEFT_RETURN_IF_ERROR(db_->Commit(batch, purpose));
  revision_ += ids.size();
  return absl::OkStatus();
}

absl::StatusOr<std::string> RocksItems::GetExtra(Extra kind, std::string_view name) const {
  return GetOrEmpty(KeyKindOf(kind), name);
}

absl::StatusOr<std::map<std::string, std::string>> RocksItems::ListExtras(Extra kind,
                                                                          std::string_view after,
                                                                          std::size_t limit) const {
  std::map<std::string, std::string> extras;
  const auto visit = [&](std::string_view name, std::string_view value) {
    if (name != after) extras.emplace(name, value);
    return extras.size() < limit;
  };
  WEFT_RETURN_IF_ERROR(db_->instance()->Scan(Key(KeyKindOf(kind), ""), after, visit));
  return UnlessDropped(std::move(extras));
}

absl::Status RocksItems::PutExtra(Extra kind, std::string_view name, std::string_view value) {
  rocksdb::WriteBatch batch;
  batch.Put(Key(KeyKindOf(kind), name), value);
  return CommitUnlessDropped(batch);
}

absl::Status RocksItems::CommitUnlessDropped(rocksdb::WriteBatch& batch) {
  const SharedLock writing(writes_);
  return dropped_ ? NoSuchCollection(name_) : db_->Commit(batch);
}

absl::StatusOr<std::shared_ptr<void>> RocksItems::LockScene(const std::string& id) {
  return UnlessDropped<std::shared_ptr<void>>(
      std::make_shared<KeyLocks::Guard>(scene_locks_, std::vector{id}));
}

absl::StatusOr<std::vector<std::string>> RocksItems::RemoveScene(std::string_view id,
                                                                 const std::string& receipt_key) {
  const ExclusiveLock alone(writes_);
  if (dropped_) return NoSuchCollection(name_);
  rocksdb::WriteBatch batch;
  batch.Delete(Key(kScene, id));
  std::vector<std::string> ids;
  const std::string start = std::string(id) + '#';
  const auto remove = [&](std::string_view rest, std::string_view bytes) -> absl::StatusOr<bool> {
    WEFT_ASSIGN_OR_RETURN(const ItemRecord record, DecodeItem(start + std::string(rest), bytes));
    // A plain file may have been given such an id too.
    if (record.item.placement != nullptr && record.item.placement->scene == id)
      StageRemoval(ids.emplace_back(record.item.id), batch);
    return true;
  };
  WEFT_RETURN_IF_ERROR(db_->instance()->Scan(Key(kItem, start), "", remove));
  AddReceipt({.key = receipt_key, .answer = std::to_string(ids.size())}, batch);
  WEFT_RETURN_IF_ERROR(Commit(batch, ids, RocksDb::Purpose::kRemove));
  return ids;
}

}  // namespace weft
