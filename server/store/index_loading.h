// Filling an index from stored records.
#pragma once

#include <vector>

#include "server/store/store.h"

namespace weft {

inline constexpr std::size_t kRecordsALoad = 4096;

// A record without a version removes its item. Neither raises the index's revision.
absl::Status Load(const ModelSpace& space, std::vector<ItemRecord> records, Index& index);
absl::Status LoadAll(const ItemStore& items, Index& index);

}  // namespace weft
