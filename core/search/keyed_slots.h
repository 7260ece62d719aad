// Slots that are written by id.
#pragma once

#include <string_view>

#include <absl/container/flat_hash_set.h>

#include "core/search/slots.h"

namespace weft {

// It is not thread-safe. If Put throws for lack of memory, the id has no item, and the call may be
// repeated.
class KeyedSlots {
 public:
  // None of `slots` is dead, and no two have one id.
  explicit KeyedSlots(Slots slots) : slots_(std::move(slots)), size_(slots_.end()) {}
  KeyedSlots(const KeyedSlots&) = delete;
  KeyedSlots& operator=(const KeyedSlots&) = delete;

  const Slots& slots() const { return slots_; }
  // Counts only the slots that have not been removed.
  std::size_t size() const { return size_; }

  // Takes the place of any item with its id.
  void Put(Item item, const float* row);
  void Remove(std::string_view id);

 private:
  // The set's hash and its equality. It holds only numbers, a fifth of what a map would take.
  struct Ids {
    using is_transparent = void;

    std::string_view Of(Slot slot) const { return (*slots)[slot].item->id; }
    static std::string_view Of(std::string_view id) { return id; }
    std::size_t operator()(const auto& key) const { return absl::HashOf(Of(key)); }
    bool operator()(const auto& a, const auto& b) const { return Of(a) == Of(b); }

    const Slots* slots;
  };

  Slots slots_;
  std::size_t size_;
  // Filled by the first write, since a start need not wait for it.
  absl::flat_hash_set<Slot, Ids, Ids> living_{0, Ids{&slots_}, Ids{&slots_}};
};

}  // namespace weft
