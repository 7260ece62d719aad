// Copying stored items, whole, from one collection or store to another.
#pragma once

#include <memory>
#include <vector>

#include "server/collection/collections.h"

namespace weft {

// The collection that `info` describes, which is made if it is missing. Refuses one whose
// signatures could not be compared with those made under `info`.
absl::StatusOr<std::shared_ptr<Collection>> OpenOrCreate(Collections& collections,
                                                         const CollectionInfo& info);

// Checks them all, then stores those that are not there yet, and returns how many those were.
absl::StatusOr<std::size_t> ImportItems(Collection& collection, std::vector<ItemWrite> writes,
                                        bool replace);
absl::Status ImportScene(Collection& collection, const SceneRecord& scene, bool replace);

// Gives `visit` every item with its attachments, a few megabytes at a time, in order of id.
absl::Status ForEachPage(const Collection& collection,
                         const std::function<absl::Status(std::vector<ItemWrite>)>& visit);

}  // namespace weft
