// Groups of items that are nearly the same.
#pragma once

#include <vector>

#include "core/progress.h"
#include "core/search/ranking.h"

namespace weft {

// Two of `entries` are in one group if a chain of divergences of at most `options.max_divergence`
// joins them. `entries` are in order of id, and are the items that `options.filter` accepts.
// Groups come largest first, each in order of id and with divergences from its first item. None has
// fewer than two items.
struct Duplicates {
  static absl::StatusOr<Duplicates> Find(const ModelSpace& space,
                                         std::span<const IndexEntry> entries,
                                         const SearchOptions& options, const Searcher& search,
                                         Progress& progress);

  std::vector<std::vector<Neighbour>> groups;
  bool exact = true;
};

}  // namespace weft
