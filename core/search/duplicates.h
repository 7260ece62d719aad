// Groups of items that are nearly the same.
#pragma once

#include <vector>

#include "core/progress.h"
#include "core/search/snapshot.h"

namespace weft {

struct Duplicates {
  // Two accepted items are in one group if a chain of divergences of at most
  // `options.max_divergence` joins them.
  static absl::StatusOr<Duplicates> Find(const ModelSpace& space, const IndexSnapshot& snapshot,
                                         const SearchOptions& options, Progress& progress);

  // Largest first. Each has two or more items, in order of id and with divergences from the first.
  std::vector<std::vector<Neighbour>> groups;
  bool exact = true;
};

}  // namespace weft
