// A collection's signatures in memory, kept in step with its store.
#pragma once

#include <atomic>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "core/search/index.h"
#include "server/key_locks.h"
#include "server/shared_mutex.h"
#include "server/store/store.h"

namespace weft {

// If only this server writes to the store, each write goes straight on to the index. Otherwise, and
// whenever that has failed, the index asks the store what has changed before it is next read.
// Thread-safe.
class CollectionIndex {
 public:
  // `space` must outlive this and its snapshots.
  CollectionIndex(const ModelSpace& space, StoredCollection stored)
      : space_(space), stored_(std::move(stored)), index_(std::make_shared<Index>(space)) {}

  // Fills the index from its saved file and the store. An index of a shared store needs no such
  // call, and stays empty until it is first read.
  absl::Status Load();

  // Holds every write that was acknowledged before the call. Its revision rises with each change.
  absl::StatusOr<IndexSnapshot> Snapshot();

  // As ItemStore's methods of the same names. Each put must have its row.
  std::vector<absl::Status> Write(std::vector<ItemWrite> writes, const Sketching& sketching);
  absl::StatusOr<std::size_t> RemoveScene(std::string_view id, const std::string& receipt_key);

  // The upkeep of an index that has files. Each is called every 50 ms or so, by a thread of its
  // own.
  void Maintain(const std::stop_token& stop);
  void SaveIfDue(const std::stop_token& stop);

 private:
  bool is_sole_writer() const { return stored_.index_files != nullptr; }
  std::shared_ptr<Index> index() const;
  Revision revision() const;

  // Shows the index what the store has already made durable.
  void Apply(const std::function<std::vector<Index::Change>()>& changes)
      ABSL_SHARED_LOCKS_REQUIRED(writes_);
  absl::Status CatchUp() ABSL_EXCLUSIVE_LOCKS_REQUIRED(writes_);

  const ModelSpace& space_;
  const StoredCollection stored_;

  // Writes share it. Catching up, and taking a snapshot to save, hold it alone.
  SharedMutex writes_;
  // An item's is held from its write until the index has it, so both see the same order.
  KeyLocks item_locks_;
  std::atomic<bool> behind_ = false;  // Set if a write may have reached only the store.

  mutable Mutex mutex_;
  std::shared_ptr<Index> index_ ABSL_GUARDED_BY(mutex_);
  Revision revision_ ABSL_GUARDED_BY(mutex_);  // The index holds at least the writes up to this.

  // These count in the index's own revisions.
  std::uint64_t saved_revision_ = 0;  // Only SaveIfDue uses it.
  std::atomic<std::uint64_t> maintained_revision_ = 0;
  std::atomic<int> quiet_rounds_ = 0;  // The calls of Maintain since the revision last rose.
};

}  // namespace weft
