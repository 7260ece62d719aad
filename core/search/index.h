// A collection's signatures in memory.
#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>
#include <vector>

#include "base/mutex.h"
#include "core/search/keyed_slots.h"
#include "core/search/snapshot.h"

namespace weft {

// Thread-safe. A write only appends rows and marks them dead, and a search works on a snapshot, so
// neither waits for the other. Everything that takes longer is left to Maintain.
class Index {
 public:
  struct Change {
    Item item;
    Signature signature;  // It is empty to remove the item.
  };

  // `space` must outlive the index and its snapshots.
  explicit Index(const ModelSpace& space)
      : space_(space),
        draft_(space),
        keyed_(std::make_unique<KeyedSlots>(Slots(space.row_size()))),
        published_(space) {}

  // Fills an empty index with what IndexSnapshot::Packed gave. Takes `items` and `rows` as Slots
  // does.
  void Adopt(std::vector<std::vector<Item>> items, const std::shared_ptr<const float>& rows,
             std::vector<SketchBatch> sketches);

  // Adds, replaces or removes items by id, all at once as readers see it. The revision rises by
  // `revisions`. If memory runs out it throws, with some of the changes made, and may be repeated.
  void Apply(std::vector<Change> changes, std::uint64_t revisions);

  IndexSnapshot Snapshot() const;

  // Frees dead slots, sketches new ones, and refits the sketches' basis as the index grows. No
  // answer that is marked exact depends on it. With `thorough`, as suits a pause in the writes, it
  // also does what would soon need doing again.
  void Maintain(bool thorough, const std::stop_token& stop = {});

 private:
  void Publish() ABSL_EXCLUSIVE_LOCKS_REQUIRED(write_mutex_);

  void Compact() ABSL_EXCLUSIVE_LOCKS_REQUIRED(maintain_mutex_);
  void Refit(const std::stop_token& stop) ABSL_EXCLUSIVE_LOCKS_REQUIRED(maintain_mutex_);
  bool SketchNewSlots(bool thorough) ABSL_EXCLUSIVE_LOCKS_REQUIRED(maintain_mutex_);
  void ReplaceRuns(std::size_t first, std::size_t count, SketchBatch batch)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(maintain_mutex_);

  const ModelSpace& space_;

  Mutex write_mutex_;
  IndexSnapshot draft_ ABSL_GUARDED_BY(write_mutex_);
  std::unique_ptr<KeyedSlots> keyed_ ABSL_GUARDED_BY(write_mutex_);

  mutable Mutex publish_mutex_;
  IndexSnapshot published_ ABSL_GUARDED_BY(publish_mutex_);

  Mutex maintain_mutex_;
  // The basis under which new slots are sketched, and how many more it takes before it is refitted.
  std::shared_ptr<const Sketcher> sketcher_ ABSL_GUARDED_BY(maintain_mutex_);
  std::size_t until_refit_ ABSL_GUARDED_BY(maintain_mutex_) = 0;
};

}  // namespace weft
