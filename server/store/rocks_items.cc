#include "server/store/rocks_items.h"

#include <utility>

#include <absl/random/random.h>
#include <oneapi/tbb/parallel_for.h>

namespace weft {
namespace {

// The byte of a key that follows the collection's prefix.
constexpr char kItem = 'i', kThumbnail = 't', kOriginal = 'o', kDerived = 'd', kRevision = 'r';

// Random, so that an item that is deleted and stored again does not repeat a version.
ItemVersion NewVersion() {
  thread_local absl::InsecureBitGen random;
  return absl::Uniform<ItemVersion>(random) | 1;
}

}  // namespace

RocksItems::RocksItems(std::shared_ptr<RocksDb> db, CollectionRecord record, SignatureFamily family)
    : db_(std::move(db)),
      record_(std::move(record)),
      prefix_(fmt::format("g/{:x}/", record_.generation)),
      family_(std::move(family)),
      index_(family_.space()) {}

absl::StatusOr<std::shared_ptr<RocksItems>> RocksItems::Load(std::shared_ptr<RocksDb> db,
                                                             CollectionRecord record) {
  WEFT_ASSIGN_OR_RETURN(SignatureFamily family, SignatureFamily::Create(record.info.recipe));
  std::shared_ptr<RocksItems> items(
      new RocksItems(std::move(db), std::move(record), std::move(family)));
  WEFT_RETURN_IF_ERROR(items->LoadIndex());
  return items;
}

absl::Status RocksItems::LoadIndex() {
  constexpr std::size_t kPage = 4096;
  for (std::string after;;) {
    WEFT_ASSIGN_OR_RETURN(std::vector<ItemRecord> records, List(after, kPage, {}));
    if (records.empty()) break;
    after = records.back().item.id;
    std::vector<Index::Change> changes(records.size());
    std::vector<absl::Status> statuses(records.size());
    tbb::parallel_for(std::size_t{0}, records.size(), [&](std::size_t i) {
      auto signature = family_.space().FromParameters(records[i].parameters);
      statuses[i] = About(records[i].item.id, signature.status());
      if (signature.ok())
        changes[i] = {.item = std::move(records[i].item), .signature = *std::move(signature)};
    });
    for (const absl::Status& status : statuses) WEFT_RETURN_IF_ERROR(status);
    index_.Apply(std::move(changes), 0);
  }
  WEFT_ASSIGN_OR_RETURN(const std::uint64_t revision, db_->GetCounter(Key(kRevision, "")));
  index_.Apply({}, revision);
  return absl::OkStatus();
}

absl::Status RocksItems::Drop() {
  const std::scoped_lock lock(drop_mutex_);
  rocksdb::WriteBatch batch;
  batch.Delete(std::string(kCollectionPrefix) + record_.info.name);
  RocksDb::DeletePrefix(batch, prefix_);
  WEFT_RETURN_IF_ERROR(db_->Commit(batch));
  dropped_ = true;
  db_->Reclaim(prefix_);
  return absl::OkStatus();
}

std::string RocksItems::Key(char kind, std::string_view name) const {
  return (prefix_ + kind).append(name);
}

absl::StatusOr<std::string> RocksItems::GetOrEmpty(char kind, std::string_view name) const {
  WEFT_ASSIGN_OR_RETURN(std::optional<std::string> bytes, db_->Get(Key(kind, name)));
  return std::move(bytes).value_or("");
}

absl::StatusOr<std::optional<ItemRecord>> RocksItems::Get(std::string_view id) const {
  WEFT_ASSIGN_OR_RETURN(const std::optional<std::string> bytes, db_->Get(Key(kItem, id)));
  if (!bytes) return std::optional<ItemRecord>();
  WEFT_ASSIGN_OR_RETURN(ItemRecord record, DecodeItem(id, *bytes));
  return std::optional(std::move(record));
}

absl::StatusOr<std::string> RocksItems::GetAttachment(std::string_view id, Attachment which) const {
  return GetOrEmpty(which == Attachment::kThumbnail ? kThumbnail : kOriginal, id);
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
  WEFT_RETURN_IF_ERROR(db_->Scan(Key(kItem, ""), after, visit));
  return records;
}

absl::StatusOr<Index::Change> RocksItems::Stage(ItemWrite& write,
                                                rocksdb::WriteBatch& batch) const {
  const std::string& id = write.record.item.id;
  WEFT_ASSIGN_OR_RETURN(const std::optional<ItemRecord> stored, Get(id));
  if ((stored ? stored->version : kAbsent) != write.record.version) {
    return Aborted("item '{}' was changed by another call at the same time; try again", id);
  }
  Index::Change change{.item = write.record.item};
  if (write.kind == ItemWrite::Kind::kRemove) {
    for (const char kind : {kItem, kThumbnail, kOriginal}) batch.Delete(Key(kind, id));
    return change;
  }
  WEFT_ASSIGN_OR_RETURN(change.signature, family_.space().FromParameters(write.record.parameters));
  write.record.version = NewVersion();
  batch.Put(Key(kItem, id), Encode(write.record));
  if (write.kind == ItemWrite::Kind::kPut) {
    batch.Put(Key(kThumbnail, id), write.thumbnail);
    if (stored || !write.original.empty()) batch.Put(Key(kOriginal, id), write.original);
  }
  return change;
}

std::vector<absl::Status> RocksItems::Write(std::vector<ItemWrite> writes) {
  const std::shared_lock not_dropping(drop_mutex_);
  std::vector<absl::Status> statuses(
      writes.size(), dropped_ ? NoSuchCollection(record_.info.name) : absl::OkStatus());
  if (dropped_) return statuses;
  std::vector<std::string> ids;
  ids.reserve(writes.size());
  for (const ItemWrite& write : writes) ids.push_back(write.record.item.id);
  const KeyLocks::Guard guard(item_locks_, ids);

  rocksdb::WriteBatch batch;
  std::vector<Index::Change> changes;
  absl::flat_hash_set<std::string_view> seen;
  for (std::size_t i = 0; i < writes.size(); ++i) {
    absl::StatusOr<Index::Change> change = seen.insert(ids[i]).second
                                               ? Stage(writes[i], batch)
                                               : Aborted("item '{}' is written twice", ids[i]);
    statuses[i] = change.status();
    if (change.ok()) changes.push_back(*std::move(change));
  }
  if (changes.empty()) return statuses;
  const std::size_t count = changes.size();
  RocksDb::AddToCounter(batch, Key(kRevision, ""), count);
  const absl::Status committed = db_->Commit(batch);
  if (committed.ok()) index_.Apply(std::move(changes), count);
  for (absl::Status& status : statuses) status.Update(committed);
  return statuses;
}

absl::StatusOr<std::string> RocksItems::GetDerived(std::string_view name) const {
  return GetOrEmpty(kDerived, name);
}

absl::Status RocksItems::PutDerived(std::string_view name, std::string_view data) {
  const std::shared_lock not_dropping(drop_mutex_);
  if (dropped_) return NoSuchCollection(record_.info.name);
  rocksdb::WriteBatch batch;
  batch.Put(Key(kDerived, name), data);
  return db_->Commit(batch);
}

absl::StatusOr<SearchResult> RocksItems::Nearest(const Signature& query,
                                                 const SearchOptions& options) const {
  const IndexSnapshot snapshot = index_.Snapshot();
  SearchResult result;
  for (const Neighbour& neighbour : snapshot.Nearest(query.data(), options)) {
    result.hits.push_back({.item = *neighbour.entry.item, .divergence = neighbour.divergence});
  }
  return result;
}

}  // namespace weft
