#include "server/store/rocks/store.h"

#include <map>
#include <set>
#include <utility>

#include <absl/cleanup/cleanup.h>

#include "base/remedy.h"
#include "server/periodic.h"
#include "server/store/codec.h"
#include "server/store/rocks/backups.h"
#include "server/store/rocks/items.h"
#include "server/store/rocks/keys.h"
#include "server/store/rocks/receipts.h"

namespace weft {
namespace {

// Copies a collection's contents as they are, but for the notes of its saved index.
absl::Status CopyContents(const RocksInstance& from, std::uint64_t generation, RocksDb& to,
                          std::uint64_t new_generation, Progress& progress) {
  const std::string prefix = keys::Prefix(new_generation);
  rocksdb::WriteBatch batch;
  const auto copy = [&](std::string_view key, std::string_view value) -> absl::StatusOr<bool> {
    if (key[0] != keys::kIndexFile && key[0] != keys::kChange)
      batch.Put(std::string(prefix).append(key), value);
    if (batch.GetDataSize() < to.batch_limit()) return true;
    WEFT_RETURN_IF_ERROR(to.Commit(batch));
    batch.Clear();
    if (!progress.Advance(0)) return progress.status();
    return true;
  };
  WEFT_RETURN_IF_ERROR(from.Scan(keys::Prefix(generation), "", copy));
  return to.Commit(batch);
}

// The collections of a backup that `job` asks for, under their new names.
absl::StatusOr<std::vector<CollectionRecord>> Chosen(const RocksInstance& backup,
                                                     const RestoreJob& job) {
  std::vector<CollectionRecord> chosen;
  const auto choose = [&](std::string_view name, std::string_view bytes) -> absl::StatusOr<bool> {
    if (!job.collection.empty() && name != job.collection) return true;
    WEFT_ASSIGN_OR_RETURN(chosen.emplace_back(),
                          DecodeCollection(job.new_name.empty() ? name : job.new_name, bytes));
    return true;
  };
  WEFT_RETURN_IF_ERROR(backup.Scan(keys::kCollections, "", choose));
  if (chosen.empty() && !job.collection.empty())
    return NotFound("the backup has no collection '{}'", job.collection);
  return chosen;
}

class RocksStore : public Store {
 public:
  RocksStore(std::shared_ptr<RocksDb> db, const std::filesystem::path& backups)
      : db_(std::move(db)) {
    if (!backups.empty())
      backups_.emplace(*db_, backups, std::bind_front(&RocksStore::CopyIn, this));
  }

  absl::Status Load() {
    const auto load = [this](std::string_view name,
                             std::string_view record) -> absl::StatusOr<bool> {
      WEFT_ASSIGN_OR_RETURN(const StoredCollection collection,
                            CollectionOf(name, std::string(record)));
      Remember(collection);
      return true;
    };
    WEFT_RETURN_IF_ERROR(db_->instance()->Scan(keys::kCollections, "", load));
    return AbandonDropped();
  }

  void StartUpkeep() override {
    db_->StartCompacting();
    reclaimer_ = RunPeriodically(std::chrono::seconds(1), std::bind_front(&RocksDb::Reclaim, db_));
    // After a failure the receipts stay until the next time.
    receipt_sweeper_ = RunPeriodically(std::chrono::hours(1), [this](const std::stop_token&) {
      ForgetOldReceipts(*db_).IgnoreError();
    });
  }

  absl::Status Create(const CollectionInfo& info, const Receipt& receipt) override {
    const MutexLock changing(change_mutex_);
    if (Find(info.name).ok()) return NameIsTaken(info.name);
    CollectionRecord record{.info = info};
    WEFT_ASSIGN_OR_RETURN(record.generation, db_->instance()->GetCounter(keys::kGenerations));
    rocksdb::WriteBatch batch;
    AddToCounter(batch, keys::kGenerations, 1);
    AddReceipt(receipt, batch);
    return Publish({record}, batch);
  }

  absl::StatusOr<StoredCollection> Find(std::string_view name) const override {
    const MutexLock lock(map_mutex_);
    const auto found = collections_.find(name);
    if (found == collections_.end()) return NoSuchCollection(name);
    return found->second;
  }

  absl::StatusOr<std::vector<StoredCollection>> List() const override {
    const MutexLock lock(map_mutex_);
    std::vector<StoredCollection> all;
    all.reserve(collections_.size());
    for (const auto& [name, collection] : collections_) all.push_back(collection);
    return all;
  }

  absl::StatusOr<CollectionInfo> Update(const StoredCollection& collection,
                                        const std::function<void(CollectionInfo&)>& edit) override {
    const MutexLock changing(change_mutex_);
    WEFT_ASSIGN_OR_RETURN(StoredCollection now, Find(collection.name));
    if (now.generation != collection.generation) return NoSuchCollection(collection.name);
    WEFT_RETURN_IF_ERROR(now.info.status());
    CollectionRecord record{.info = **now.info, .generation = now.generation};
    edit(record.info);
    WEFT_RETURN_IF_ERROR(ItemsOf(now).PutRecord(Encode(record)));
    now.info = std::make_shared<const CollectionInfo>(record.info);
    Remember(now);
    return record.info;
  }

  absl::Status Drop(std::string_view name, const Receipt& receipt) override {
    const MutexLock changing(change_mutex_);
    WEFT_ASSIGN_OR_RETURN(const StoredCollection collection, Find(name));
    WEFT_RETURN_IF_ERROR(ItemsOf(collection).Drop(receipt));
    const MutexLock lock(map_mutex_);
    collections_.erase(collection.name);
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<std::string>> FindReceipt(const std::string& key) const override {
    return ReadReceipt(*db_, key);
  }

  absl::StatusOr<std::vector<Trouble>> CheckHealth() const override {
    const std::optional<Trouble> trouble = db_->trouble();
    return trouble ? std::vector{*trouble} : std::vector<Trouble>();
  }

  absl::StatusOr<Backups*> backups() override {
    if (backups_) return &*backups_;
    return Advise(FailedPrecondition("this server has no folder for backups"),
                  remedy::kEnableBackups);
  }

 private:
  static RocksItems& ItemsOf(const StoredCollection& collection) {
    return static_cast<RocksItems&>(*collection.items);
  }

  // The record names the keys of the contents, so without it not even those can be read.
  absl::StatusOr<StoredCollection> CollectionOf(std::string_view name,
                                                const std::string& bytes) const {
    WEFT_ASSIGN_OR_RETURN(const CollectionRecord record, DecodeCollection(name, bytes));
    WEFT_ASSIGN_OR_RETURN(const auto items,
                          RocksItems::Open(db_, std::string(name), record.generation, bytes));
    return StoredCollection{.name = std::string(name),
                            .generation = record.generation,
                            .info = std::make_shared<const CollectionInfo>(record.info),
                            .items = items,
                            .index_files = items.get()};
  }

  void Remember(const StoredCollection& collection) {
    const MutexLock lock(map_mutex_);
    collections_[collection.name] = collection;
  }

  // Commits new collections' records along with `batch`.
  absl::Status Publish(const std::vector<CollectionRecord>& records, rocksdb::WriteBatch& batch)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(change_mutex_) {
    std::vector<StoredCollection> made;
    for (const CollectionRecord& record : records) {
      const std::string bytes = Encode(record);
      WEFT_ASSIGN_OR_RETURN(made.emplace_back(), CollectionOf(record.info.name, bytes));
      batch.Put(keys::Collection(record.info.name), bytes);
    }
    WEFT_RETURN_IF_ERROR(db_->Commit(batch));
    for (const StoredCollection& collection : made) Remember(collection);
    return absl::OkStatus();
  }

  absl::Status CheckNamesAreFree(const std::vector<CollectionRecord>& records) const {
    for (const CollectionRecord& record : records) {
      if (!Find(record.info.name).ok()) continue;
      return Advise(AlreadyExists("collection '{}' exists, and a restore overwrites nothing",
                                  record.info.name),
                    remedy::kRestoreAs);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::uint64_t> ReserveGenerations(std::size_t count) {
    const MutexLock changing(change_mutex_);
    WEFT_ASSIGN_OR_RETURN(const std::uint64_t first,
                          db_->instance()->GetCounter(keys::kGenerations));
    rocksdb::WriteBatch batch;
    AddToCounter(batch, keys::kGenerations, count);
    WEFT_RETURN_IF_ERROR(db_->Commit(batch));
    return first;
  }

  // The contents go under generations that no collection has, and one last write names them all. So
  // a restore that is cut short leaves only what AbandonDropped clears away.
  absl::StatusOr<std::vector<std::string>> CopyIn(const RocksInstance& backup,
                                                  const RestoreJob& job, Progress& progress) {
    WEFT_ASSIGN_OR_RETURN(std::vector<CollectionRecord> records, Chosen(backup, job));
    WEFT_RETURN_IF_ERROR(CheckNamesAreFree(records));
    WEFT_ASSIGN_OR_RETURN(const std::uint64_t first, ReserveGenerations(records.size()));
    absl::Cleanup abandon = [&] {
      for (std::size_t i = 0; i < records.size(); ++i) db_->Abandon(keys::Prefix(first + i));
    };
    std::vector<std::string> names;
    progress.Begin("copying", records.size());
    for (CollectionRecord& record : records) {
      const std::uint64_t old = std::exchange(record.generation, first + names.size());
      WEFT_RETURN_IF_ERROR(CopyContents(backup, old, *db_, record.generation, progress));
      names.push_back(record.info.name);
      if (!progress.Advance(1)) return progress.status();
    }
    rocksdb::WriteBatch batch;
    AddReceipt({.key = job.receipt_key, .answer = RestoreJob::AnswerOf(names)}, batch);
    const MutexLock changing(change_mutex_);
    WEFT_RETURN_IF_ERROR(CheckNamesAreFree(records));
    WEFT_RETURN_IF_ERROR(Publish(records, batch));
    std::move(abandon).Cancel();
    return names;
  }

  // Finds what is left of collections that were dropped just before the last stop.
  absl::Status AbandonDropped() {
    WEFT_ASSIGN_OR_RETURN(const std::vector<StoredCollection> all, List());
    std::set<std::uint64_t> living;
    for (const StoredCollection& collection : all) living.insert(collection.generation);
    WEFT_ASSIGN_OR_RETURN(const std::uint64_t generations,
                          db_->instance()->GetCounter(keys::kGenerations));
    for (std::uint64_t generation = 0; generation < generations; ++generation) {
      if (living.contains(generation)) continue;
      const std::string prefix = keys::Prefix(generation);
      WEFT_RETURN_IF_ERROR(
          db_->instance()->Scan(prefix, "", [&](std::string_view, std::string_view) {
            db_->Abandon(prefix);
            RocksItems::RemoveIndexFiles(*db_, generation);
            return false;
          }));
    }
    return absl::OkStatus();
  }

  const std::shared_ptr<RocksDb> db_;
  std::optional<RocksBackups> backups_;
  // It keeps changes to the set of collections apart. It is held over a sync, so lookups do not
  // take it.
  Mutex change_mutex_;
  mutable Mutex map_mutex_;
  std::map<std::string, StoredCollection, std::less<>> collections_ ABSL_GUARDED_BY(map_mutex_);
  std::jthread reclaimer_, receipt_sweeper_;  // They are last, so that they stop first.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenRocksStore(const std::filesystem::path& folder,
                                                      const RocksOptions& options) {
  WEFT_ASSIGN_OR_RETURN(std::shared_ptr<RocksDb> db,
                        About(folder.string(), RocksDb::Open(folder, options)));
  auto store = std::make_unique<RocksStore>(std::move(db), options.backups);
  WEFT_RETURN_IF_ERROR(About(folder.string(), store->Load()));
  return store;
}

}  // namespace weft
