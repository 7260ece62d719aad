#include "server/store/rocks_store.h"

#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "server/periodic.h"
#include "server/store/rocks_backups.h"
#include "server/store/rocks_items.h"

namespace weft {
namespace {

constexpr std::string_view kGenerationsKey = "generations";

class RocksStore : public Store {
 public:
  RocksStore(std::shared_ptr<RocksDb> db, const std::filesystem::path& backups)
      : db_(std::move(db)) {
    if (!backups.empty()) backups_.emplace(*db_, backups);
  }

  absl::Status LoadAll() {
    const auto load = [this](std::string_view name,
                             std::string_view bytes) -> absl::StatusOr<bool> {
      WEFT_ASSIGN_OR_RETURN(CollectionRecord record, DecodeCollection(name, bytes));
      WEFT_ASSIGN_OR_RETURN(collections_[std::string(name)],
                            About(name, RocksItems::Load(db_, std::move(record))));
      return true;
    };
    WEFT_RETURN_IF_ERROR(db_->Scan(std::string(kCollectionPrefix), "", load));
    WEFT_RETURN_IF_ERROR(AbandonDropped());
    return db_->StartCompacting();
  }

  void StartUpkeep() {
    maintainer_ = ForEachCollection(&RocksItems::MaintainIndex);
    saver_ = ForEachCollection(&RocksItems::SaveIndexIfDue);
    reclaimer_ = RunPeriodically(std::chrono::seconds(1), std::bind_front(&RocksDb::Reclaim, db_));
  }

  absl::StatusOr<std::shared_ptr<ItemStore>> Create(const CollectionInfo& info) override {
    const std::scoped_lock changing(change_mutex_);
    if (Find(info.name) != nullptr) return NameIsTaken(info.name);
    CollectionRecord record{.info = info};
    WEFT_ASSIGN_OR_RETURN(record.generation, db_->GetCounter(kGenerationsKey));
    WEFT_ASSIGN_OR_RETURN(std::shared_ptr<RocksItems> items, RocksItems::Load(db_, record));
    rocksdb::WriteBatch batch;
    batch.Put(std::string(kCollectionPrefix) + info.name, Encode(record));
    RocksDb::AddToCounter(batch, kGenerationsKey, 1);
    WEFT_RETURN_IF_ERROR(db_->Commit(batch));
    const std::scoped_lock lock(map_mutex_);
    return collections_[info.name] = std::move(items);
  }

  absl::StatusOr<std::shared_ptr<ItemStore>> Open(std::string_view name) const override {
    if (auto items = Find(name)) return items;
    return NoSuchCollection(name);
  }

  absl::StatusOr<std::vector<std::shared_ptr<ItemStore>>> List() const override {
    const std::scoped_lock lock(map_mutex_);
    std::vector<std::shared_ptr<ItemStore>> all;
    all.reserve(collections_.size());
    for (const auto& collection : collections_) all.push_back(collection.second);
    return all;
  }

  absl::Status Drop(std::string_view name) override {
    const std::scoped_lock changing(change_mutex_);
    const std::shared_ptr<RocksItems> items = Find(name);
    if (items == nullptr) return NoSuchCollection(name);
    WEFT_RETURN_IF_ERROR(items->Drop());
    const std::scoped_lock lock(map_mutex_);
    collections_.erase(std::string(name));
    return absl::OkStatus();
  }

  absl::Status CheckHealth() const override { return absl::OkStatus(); }

  absl::StatusOr<Backups*> backups() override {
    if (backups_) return &*backups_;
    return FailedPrecondition(
        "this server has no folder for backups; start weftd with --backup-dir");
  }

 private:
  // Finds what is left of collections that were dropped just before the last stop.
  absl::Status AbandonDropped() {
    std::set<std::string> living;
    for (const auto& [name, items] : collections_) living.insert(items->prefix());
    WEFT_ASSIGN_OR_RETURN(const std::uint64_t generations, db_->GetCounter(kGenerationsKey));
    for (std::uint64_t generation = 0; generation < generations; ++generation) {
      const std::string prefix = RocksItems::PrefixOf(generation);
      if (living.contains(prefix)) continue;
      WEFT_RETURN_IF_ERROR(db_->Scan(prefix, "", [&](std::string_view, std::string_view) {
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
  std::jthread maintainer_, saver_, reclaimer_;  // Last, so that they stop first.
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
