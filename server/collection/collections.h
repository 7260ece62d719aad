// All the collections of a store, by name.
#pragma once

#include <chrono>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "server/collection/collection.h"

namespace weft {

// It keeps one Collection for each that is in use, looks after their indexes in the background, and
// frees one once any server has dropped it. Thread-safe. It must outlive the collections that it
// gives.
class Collections {
 public:
  // Loads each index that lives in memory. A collection that cannot be loaded is only reported.
  static absl::StatusOr<std::unique_ptr<Collections>> Load(std::unique_ptr<Store> store);

  Store& store() const { return *store_; }

  // Fails if there is no such collection, or if it has a problem.
  absl::StatusOr<std::shared_ptr<Collection>> Open(std::string_view name);
  // Also gives one that has a problem, so that its records can still be listed and exported.
  absl::StatusOr<std::shared_ptr<Collection>> OpenToRead(std::string_view name);
  // Gives them all in order of name, as OpenToRead does.
  absl::StatusOr<std::vector<std::shared_ptr<Collection>>> List();

  // As Store's methods of the same names. The recipe is resolved.
  absl::Status Create(const CollectionInfo& info, const Receipt& receipt = {});
  absl::Status Drop(std::string_view name, const Receipt& receipt = {});

 private:
  using Clock = std::chrono::steady_clock;

  struct Entry {
    std::shared_ptr<Collection> collection;
    // One that has a problem is loaded again after this time, in case its cause has gone.
    Clock::time_point good_until = Clock::time_point::max();
  };

  explicit Collections(std::unique_ptr<Store> store) : store_(std::move(store)) {}

  absl::StatusOr<std::shared_ptr<Collection>> CollectionOf(StoredCollection stored);
  std::shared_ptr<Collection> LoadOne(const StoredCollection& stored);
  std::shared_ptr<Collection> Loaded(std::uint64_t generation);
  std::vector<std::shared_ptr<Collection>> AllLoaded();
  void Forget(Collection& collection);

  std::jthread ForEachIndex(void (CollectionIndex::*work)(const std::stop_token&));
  void FollowStore(const std::stop_token& stop);

  const std::unique_ptr<Store> store_;
  KeyLocks loading_;  // By name, so that concurrent calls load a collection once.
  Mutex mutex_;
  std::map<std::uint64_t, Entry> by_generation_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::jthread> upkeep_;  // It is last, so that the threads stop first.
};

}  // namespace weft
