#include "core/search/keyed_slots.h"

#include <utility>

namespace weft {

void KeyedSlots::Put(Item item, const float* row) {
  Remove(item.id);
  // If memory runs out, it must do so before the slot is appended and not after.
  living_.reserve(size_ + 1);
  living_.insert(slots_.Append(std::move(item), row));
  ++size_;
}

void KeyedSlots::Remove(std::string_view id) {
  if (living_.size() < size_) {
    living_.reserve(size_);
    for (Slot slot = 0; slot < slots_.end(); ++slot) living_.insert(slot);
  }
  const auto found = living_.find(id);
  if (found == living_.end()) return;
  slots_.Kill(*found);
  living_.erase(found);
  --size_;
}

}  // namespace weft
