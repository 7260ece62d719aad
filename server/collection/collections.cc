#include "server/collection/collections.h"

#include <algorithm>
#include <utility>

#include <spdlog/spdlog.h>

#include "server/collection/validate.h"
#include "server/periodic.h"

namespace weft {

using namespace std::chrono_literals;

absl::StatusOr<std::unique_ptr<Collections>> Collections::Load(std::unique_ptr<Store> store) {
  std::unique_ptr<Collections> all(new Collections(std::move(store)));
  WEFT_ASSIGN_OR_RETURN(std::vector<StoredCollection> stored, all->store_->List());
  for (StoredCollection& one : stored) {
    if (one.index_files == nullptr) continue;
    WEFT_ASSIGN_OR_RETURN(const auto collection, all->CollectionOf(std::move(one)));
    if (!collection->problem().ok()) spdlog::warn("{}", MessageOf(collection->problem()));
  }
  all->store_->StartUpkeep();
  all->upkeep_.push_back(all->ForEachIndex(&CollectionIndex::Maintain));
  all->upkeep_.push_back(all->ForEachIndex(&CollectionIndex::SaveIfDue));
  all->upkeep_.push_back(
      RunPeriodically(500ms, std::bind_front(&Collections::FollowStore, all.get())));
  return all;
}

absl::StatusOr<std::shared_ptr<Collection>> Collections::Open(std::string_view name) {
  WEFT_ASSIGN_OR_RETURN(std::shared_ptr<Collection> collection, OpenToRead(name));
  WEFT_RETURN_IF_ERROR(collection->problem());
  return collection;
}

absl::StatusOr<std::shared_ptr<Collection>> Collections::OpenToRead(std::string_view name) {
  WEFT_ASSIGN_OR_RETURN(StoredCollection stored, store_->Find(name));
  return CollectionOf(std::move(stored));
}

absl::StatusOr<std::vector<std::shared_ptr<Collection>>> Collections::List() {
  WEFT_ASSIGN_OR_RETURN(std::vector<StoredCollection> stored, store_->List());
  std::vector<std::shared_ptr<Collection>> all;
  for (StoredCollection& one : stored) {
    WEFT_ASSIGN_OR_RETURN(all.emplace_back(), CollectionOf(std::move(one)));
  }
  return all;
}

absl::Status Collections::Create(const CollectionInfo& info, const Receipt& receipt) {
  WEFT_RETURN_IF_ERROR(ValidateCollectionName(info.name));
  return store_->Create(info, receipt);
}

absl::Status Collections::Drop(std::string_view name, const Receipt& receipt) {
  WEFT_ASSIGN_OR_RETURN(const StoredCollection stored, store_->Find(name));
  WEFT_RETURN_IF_ERROR(store_->Drop(name, receipt));
  if (const auto collection = Loaded(stored.generation)) Forget(*collection);
  return absl::OkStatus();
}

std::shared_ptr<Collection> Collections::Loaded(std::uint64_t generation) {
  const MutexLock lock(mutex_);
  const auto found = by_generation_.find(generation);
  if (found == by_generation_.end() || Clock::now() > found->second.good_until) return nullptr;
  return found->second.collection;
}

std::shared_ptr<Collection> Collections::LoadOne(const StoredCollection& stored) {
  const Clock::time_point start = Clock::now();
  const auto collection = std::make_shared<Collection>(*store_, stored);
  Entry entry{.collection = collection};
  // Attempts that keep failing may take a hundredth of the time.
  if (!collection->problem().ok()) entry.good_until = Clock::now() + (100 * (Clock::now() - start));
  const MutexLock lock(mutex_);
  std::swap(by_generation_[stored.generation], entry);
  return collection;
}

absl::StatusOr<std::shared_ptr<Collection>> Collections::CollectionOf(StoredCollection stored) {
  // A collection that was taken back after a coordinator's restore may have a new name.
  const auto loaded = [&] {
    const auto found = Loaded(stored.generation);
    return found != nullptr && found->name() == stored.name ? found : nullptr;
  };
  std::shared_ptr<Collection> collection = loaded();
  if (collection == nullptr) {
    const KeyLocks::Guard alone(loading_, {stored.name});
    collection = loaded();
    if (collection == nullptr) collection = LoadOne(stored);
  }
  if (stored.info.ok()) WEFT_RETURN_IF_ERROR(collection->Adopt(Calibration::Of(**stored.info)));
  return collection;
}

std::vector<std::shared_ptr<Collection>> Collections::AllLoaded() {
  const MutexLock lock(mutex_);
  std::vector<std::shared_ptr<Collection>> all;
  all.reserve(by_generation_.size());
  for (const auto& [generation, entry] : by_generation_) all.push_back(entry.collection);
  return all;
}

void Collections::Forget(Collection& collection) {
  collection.dropped_ = true;
  const MutexLock lock(mutex_);
  by_generation_.erase(collection.generation());
}

std::jthread Collections::ForEachIndex(void (CollectionIndex::*work)(const std::stop_token&)) {
  return RunPeriodically(50ms, [this, work](const std::stop_token& stop) {
    for (const std::shared_ptr<Collection>& collection : AllLoaded()) {
      if (collection->index_) std::invoke(work, *collection->index_, stop);
    }
  });
}

// Frees the collections that another server has dropped, and refits the sketches that are due.
void Collections::FollowStore(const std::stop_token& stop) {
  // These are taken first, so that one that is made meanwhile is not thought to be dropped.
  const std::vector<std::shared_ptr<Collection>> loaded = AllLoaded();
  const absl::StatusOr<std::vector<StoredCollection>> stored = store_->List();
  if (!stored.ok()) return;  // Readiness reports a store that is away.
  absl::flat_hash_set<std::uint64_t> living;
  for (const StoredCollection& one : *stored) living.insert(one.generation);
  for (const std::shared_ptr<Collection>& collection : loaded) {
    if (!living.contains(collection->generation())) Forget(*collection);
  }
  for (const StoredCollection& one : *stored) {
    if (!one.refit_is_due) continue;
    const auto collection = CollectionOf(one);
    if (!collection.ok() || !(*collection)->problem().ok()) continue;
    const absl::Status status = one.sketch_tables->Refit(*(*collection)->shard_search_, stop);
    if (!status.ok() && !absl::IsUnavailable(status) && !absl::IsNotFound(status))
      spdlog::warn("the sketches of '{}' were not refitted: {}", one.name, MessageOf(status));
  }
}

}  // namespace weft
