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

// A copy sees the slots as they were when it was made, and may be read while the original, on one
// thread, is changed. Cheap to copy.
class Slots {
 public:
  static constexpr Slot kBlock = 256;

  explicit Slots(std::size_t row_size) : row_size_(row_size) {}
  // Uses `rows`, one an item, where they are. Each of `blocks` but the last has kBlock items.
  Slots(std::size_t row_size, std::vector<std::vector<Item>> blocks,
        const std::shared_ptr<const float>& rows);

  // Dead slots included.
  Slot end() const { return end_; }

  IndexEntry operator[](Slot slot) const {
    const Block& block = BlockOf(slot);
    return {.item = &block.items[slot % kBlock],
            .row = block.rows.get() + ((slot % kBlock) * row_size_)};
  }
  bool Alive(Slot slot) const {
    return BlockOf(slot).died[slot % kBlock].load(std::memory_order_relaxed) > time_;
  }

  Slot Append(Item item, const float* row);
  void Kill(Slot slot) { BlockOf(slot).died[slot % kBlock] = ++time_; }

 private:
  struct Block {
    Block(std::shared_ptr<const float> storage, std::vector<Item> contents);

    std::shared_ptr<const float> rows;
    std::vector<Item> items;                              // Never resized.
    std::array<std::atomic<std::uint64_t>, kBlock> died;  // The first time without the slot.
  };
  using Blocks = std::vector<std::shared_ptr<Block>>;

  Block& BlockOf(Slot slot) const { return *(*blocks_)[slot / kBlock]; }

  std::size_t row_size_;
  std::shared_ptr<const Blocks> blocks_ = std::make_shared<Blocks>();
  float* free_row_ = nullptr;  // In the last block.
  Slot end_ = 0;
  std::uint64_t time_ = 0;  // Counts deaths.
};

}  // namespace weft
