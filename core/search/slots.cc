#include "core/search/slots.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace weft {

Slots::Block::Block(std::shared_ptr<const float> storage, std::vector<Item> contents)
    : rows(std::move(storage)), items(std::move(contents)) {
  for (auto& time : died)
    time.store(std::numeric_limits<std::uint64_t>::max(), std::memory_order_relaxed);
}

Slots::Slots(std::size_t row_size, std::vector<std::vector<Item>> blocks,
             const std::shared_ptr<const float>& rows)
    : row_size_(row_size) {
  const auto full = std::make_shared<Blocks>();
  blocks_ = full;
  for (std::vector<Item>& items : blocks) {
    if (items.size() == kBlock) {
      full->push_back(std::make_shared<Block>(
          std::shared_ptr<const float>(rows, rows.get() + (end_ * row_size)), std::move(items)));
      end_ += kBlock;
    } else {
      // The last block needs room to grow.
      for (Item& item : items) Append(std::move(item), rows.get() + (end_ * row_size));
    }
  }
}

Slot Slots::Append(Item item, const float* row) {
  if (end_ % kBlock == 0) {
    const auto storage = std::make_shared<std::vector<float>>(kBlock * row_size_);
    free_row_ = storage->data();
    auto blocks = std::make_shared<Blocks>(*blocks_);
    blocks->push_back(std::make_shared<Block>(std::shared_ptr<const float>(storage, free_row_),
                                              std::vector<Item>(kBlock)));
    blocks_ = std::move(blocks);
  }
  blocks_->back()->items[end_ % kBlock] = std::move(item);
  free_row_ = std::copy_n(row, row_size_, free_row_);
  return end_++;
}

}  // namespace weft
