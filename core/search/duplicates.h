// Finds groups of items that are nearly the same.
#pragma once

#include <vector>

#include "core/progress.h"
#include "core/search/snapshot.h"

namespace weft {

struct Duplicates {
  // Searches around every item that `options.filter` accepts. Two items are in one group if a chain
  // of divergences of at most `options.max_divergence` joins them. The result points into
  // `snapshot`, which must outlive it.
  static absl::StatusOr<Duplicates> Find(const ModelSpace& space, const IndexSnapshot& snapshot,
                                         const SearchOptions& options, Progress& progress);

  // The largest group comes first. Each has two or more items, in order of id, with their
  // divergences from the first.
  std::vector<std::vector<Neighbour>> groups;
  // False if some search used a short-list, and so may have missed a pair.
  bool exact = true;
};

}  // namespace weft
