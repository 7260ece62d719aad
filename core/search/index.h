// A collection's signatures in memory.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <stop_token>

#include <vector>

#include "core/search/keyed_slots.h"

#include "core/search/snapshot.h"

namespace weft {

// Thread-safe. A write only appends rows and marks them dead, and a search works on a snapshot, so
// neither waits for the other. Everything that takes longer is left to Maintain.
class Index {
 public:
  struct Change {
    Item item;
    Signature signature;  // Empty to remove the item.
  };

  // `space` must outlive the index and its snapshots.
  explicit Index(const ModelSpace& space)
      : draft_(space),
        keyed_(std::make_unique<KeyedSlots>(Slots(space.row_size()))),
        published_(space) {}

  // Fills an empty index with what IndexSnapshot::Packed gave. Takes `items` and `rows` as Slots
  // does.
  void Adopt(std::vector<std::vector<Item>> items, const std::shared_ptr<const float>& rows,
             std::vector<SketchBatch> sketches);

  // Adds, replaces or removes items by id, all at once as readers see it. The revision rises by
  // `revisions`.
  void Apply(std::vector<Change> changes, std::uint64_t revisions);

  IndexSnapshot Snapshot() const;

  // Frees dead slots, sketches new ones, and refits the sketches' basis as the index grows. No
  // answer that is marked exact depends on it. With `thorough`, as suits a pause in the writes, it
  // also does what would soon need doing again.
  void Maintain(bool thorough, const std::stop_token& stop = {});

 private:
  // Needs the write lock.
  void Publish();

  void Compact();
  void Refit(const std::stop_token& stop);
  bool SketchNewSlots(bool thorough);
  void ReplaceRuns(std::size_t first, std::size_t count, SketchBatch batch);

  std::mutex write_mutex_;
  IndexSnapshot draft_;
  std::unique_ptr<KeyedSlots> keyed_;

  mutable std::mutex publish_mutex_;
  IndexSnapshot published_;

  std::mutex maintain_mutex_;
  std::shared_ptr<const Sketcher> sketcher_;  // For new slots.
  std::size_t until_refit_ = 0;               // New slots.
};

}  // namespace weft
