// Items and their rows, in slots that are only ever appended and marked dead.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "core/search/neighbours.h"

namespace weft {

using Slot = std::uint32_t;

// Storage for an index's items. A copy is cheap, and sees the slots as they were when it was made.
// Copies may be read on any thread while one thread changes the original. Only the original may be
// changed.
class Slots {
 public:
  // Slots are allocated in blocks of this many, which never move.
  static constexpr Slot kBlock = 256;

  explicit Slots(std::size_t row_size) : row_size_(row_size) {}
  // Adopts `rows`, which has one row per item, and copies only those of a last block that is not
  // full. Each of `blocks` but the last must have kBlock items.
  Slots(std::size_t row_size, std::vector<std::vector<Item>> blocks,
        const std::shared_ptr<const float>& rows);

  // Returns the number of slots, including those that have been removed.
  Slot end() const { return end_; }

  IndexEntry operator[](Slot slot) const {
    const Block& block = BlockOf(slot);
    return {.item = &block.items[slot % kBlock],
            .row = block.rows.get() + ((slot % kBlock) * row_size_)};
  }
  // Returns false if the slot has been removed, as this copy sees it.
  bool Alive(Slot slot) const {
    return BlockOf(slot).died[slot % kBlock].load(std::memory_order_relaxed) > time_;
  }

  // Copies `row` into a new slot, and returns that slot.
  Slot Append(Item item, const float* row);
  // Marks a live slot as removed. Copies that were made earlier still see it.
  void Kill(Slot slot) { BlockOf(slot).died[slot % kBlock] = ++time_; }

 private:
  struct Block {
    Block(std::shared_ptr<const float> storage, std::vector<Item> contents);

    std::shared_ptr<const float> rows;
    std::vector<Item> items;  // This is never resized, so pointers into it stay valid.
    // Holds the first value of `time_` at which each slot is gone.
    std::array<std::atomic<std::uint64_t>, kBlock> died;
  };
  using Blocks = std::vector<std::shared_ptr<Block>>;

  Block& BlockOf(Slot slot) const { return *(*blocks_)[slot / kBlock]; }

  std::size_t row_size_;
  std::shared_ptr<const Blocks> blocks_ = std::make_shared<Blocks>();
  float* free_row_ = nullptr;  // The next row goes here, in the last block.
  Slot end_ = 0;
  std::uint64_t time_ = 0;  // Counts the calls of Kill.
};

}  // namespace weft
