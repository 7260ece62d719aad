#include "server/store/rocks/store.h"

#include <map>
#include <mutex>
#include <set>
#include <utility>

#include <absl/cleanup/cleanup.h>

#include "server/periodic.h"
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

  absl::Status LoadAll() {
    const auto load = [this](std::string_view name,
                             std::string_view bytes) -> absl::StatusOr<bool> {
      WEFT_ASSIGN_OR_RETURN(CollectionRecord record, DecodeCollection(name, bytes));
      WEFT_ASSIGN_OR_RETURN(collections_[std::string(name)],
                            About(name, RocksItems::Load(db_, std::move(record))));
      return true;
    };
    WEFT_RETURN_IF_ERROR(db_->instance()->Scan(keys::kCollections, "", load));
    WEFT_RETURN_IF_ERROR(AbandonDropped());
    db_->StartCompacting();
    return absl::OkStatus();
  }

  void StartUpkeep() {
    maintainer_ = ForEachCollection(&RocksItems::MaintainIndex);
    saver_ = ForEachCollection(&RocksItems::SaveIndexIfDue);
    reclaimer_ = RunPeriodically(std::chrono::seconds(1), std::bind_front(&RocksDb::Reclaim, db_));
    // After a failure the receipts stay until the next time.
    receipt_sweeper_ = RunPeriodically(std::chrono::hours(1), [this](const std::stop_token&) {
      ForgetOldReceipts(*db_).IgnoreError();
    });
  }

  absl::StatusOr<std::shared_ptr<ItemStore>> Create(const CollectionInfo& info,
                                                    const Receipt& receipt) override {
    const std::scoped_lock changing(change_mutex_);
    if (Find(info.name) != nullptr) return NameIsTaken(info.name);
    CollectionRecord record{.info = info};
    WEFT_ASSIGN_OR_RETURN(record.generation, db_->instance()->GetCounter(keys::kGenerations));
    WEFT_ASSIGN_OR_RETURN(std::shared_ptr<RocksItems> items, RocksItems::Load(db_, record));
    rocksdb::WriteBatch batch;
    batch.Put(keys::Collection(info.name), Encode(record));
    AddToCounter(batch, keys::kGenerations, 1);
    AddReceipt(receipt, batch);
    WEFT_RETURN_IF_ERROR(db_->Commit(batch));
    const std::scoped_lock lock(map_mutex_);
    return collections_[info.name] = std::move(items);
  }

  absl::StatusOr<std::shared_ptr<ItemStore>> Open(std::string_view name) const override {
    if (auto items = Find(name)) return items;
    return NoSuchCollection(name);
  }

  absl::StatusOr<std::vector<std::string>> Names() const override {
    const std::scoped_lock lock(map_mutex_);
    std::vector<std::string> names;
    names.reserve(collections_.size());
    for (const auto& [name, items] : collections_) names.push_back(name);
    return names;
  }

  absl::Status Drop(std::string_view name, const Receipt& receipt) override {
    const std::scoped_lock changing(change_mutex_);
    const std::shared_ptr<RocksItems> items = Find(name);
    if (items == nullptr) return NoSuchCollection(name);
    WEFT_RETURN_IF_ERROR(items->Drop(receipt));
    const std::scoped_lock lock(map_mutex_);
    collections_.erase(std::string(name));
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
    return FailedPrecondition(
        "this server has no folder for backups; start weftd with --backup-dir");
  }

 private:
  absl::Status CheckNamesAreFree(const std::vector<CollectionRecord>& records) const {
    for (const CollectionRecord& record : records) {
      if (Find(record.info.name) == nullptr) continue;
      return AlreadyExists(
          "collection '{}' exists, and a restore overwrites nothing; drop it, or restore it with "
          "--collection and --as",
          record.info.name);
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::uint64_t> ReserveGenerations(std::size_t count) {
    const std::scoped_lock changing(change_mutex_);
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
    decltype(collections_) restored;
    std::vector<std::string> names;
    rocksdb::WriteBatch batch;
    progress.Begin("copying", records.size());
    for (CollectionRecord& record : records) {
      const std::uint64_t old = std::exchange(record.generation, first + names.size());
      WEFT_RETURN_IF_ERROR(CopyContents(backup, old, *db_, record.generation, progress));
      WEFT_ASSIGN_OR_RETURN(restored[record.info.name], RocksItems::Load(db_, record));
      batch.Put(keys::Collection(names.emplace_back(record.info.name)), Encode(record));
      if (!progress.Advance(1)) return progress.status();
    }
    AddReceipt({.key = job.receipt_key, .answer = RestoreJob::AnswerOf(names)}, batch);
    const std::scoped_lock changing(change_mutex_);
    WEFT_RETURN_IF_ERROR(CheckNamesAreFree(records));
    WEFT_RETURN_IF_ERROR(db_->Commit(batch));
    std::move(abandon).Cancel();
    const std::scoped_lock lock(map_mutex_);
    collections_.merge(restored);
    return names;
  }

  // Finds what is left of collections that were dropped just before the last stop.
  absl::Status AbandonDropped() {
    std::set<std::string> living;
    for (const auto& [name, items] : collections_) living.insert(items->prefix());
    WEFT_ASSIGN_OR_RETURN(const std::uint64_t generations,
                          db_->instance()->GetCounter(keys::kGenerations));
    for (std::uint64_t generation = 0; generation < generations; ++generation) {
      const std::string prefix = keys::Prefix(generation);
      if (living.contains(prefix)) continue;
      WEFT_RETURN_IF_ERROR(
          db_->instance()->Scan(prefix, "", [&](std::string_view, std::string_view) {
            db_->Abandon(prefix);
            SavedIndex(*db_, prefix, generation).RemoveFiles();
            return false;
          }));
    }
    return absl::OkStatus();
  }

  std::jthread ForEachCollection(void (RocksItems::*work)(const std::stop_token&)) {
    return RunPeriodically(std::chrono::milliseconds(50),
                           [this, work](const std::stop_token& stop) {
                             std::unique_lock lock(map_mutex_);
                             const auto collections = collections_;
                             lock.unlock();
                             for (const auto& [name, items] : collections)
                               std::invoke(work, items, stop);
                           });
  }

  std::shared_ptr<RocksItems> Find(std::string_view name) const {
    const std::scoped_lock lock(map_mutex_);
    const auto found = collections_.find(name);
    return found == collections_.end() ? nullptr : found->second;
  }

  std::shared_ptr<RocksDb> db_;
  std::optional<RocksBackups> backups_;
  std::mutex change_mutex_;  // Held over a sync, so lookups must not need it.
  mutable std::mutex map_mutex_;
  std::map<std::string, std::shared_ptr<RocksItems>, std::less<>> collections_;
  std::jthread maintainer_, saver_, reclaimer_, receipt_sweeper_;  // Last, so that they stop first.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenRocksStore(const std::filesystem::path& folder,
                                                      const RocksOptions& options) {
  WEFT_ASSIGN_OR_RETURN(std::shared_ptr<RocksDb> db,
                        About(folder.string(), RocksDb::Open(folder, options)));
  auto store = std::make_unique<RocksStore>(std::move(db), options.backups);
  WEFT_RETURN_IF_ERROR(About(folder.string(), store->LoadAll()));
  if (options.upkeep) store->StartUpkeep();
  return store;
}

}  // namespace weft
