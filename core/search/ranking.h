// Orders results by more than the divergence from one query, using feedback or diffusion.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/search/neighbours.h"

namespace weft {

// A query, with examples of what is and is not wanted.
struct Question {
  // There must be at least one. The first is the query, from which divergences are given.
  std::vector<Signature> positives;
  std::vector<Signature> negatives;
  bool diffuse = false;  // Re-ranks along the graph of nearest neighbours.
};

struct Ranking {
  struct Hit {
    Neighbour neighbour;
    // Higher is better. It is empty when the divergence gives the order.
    std::optional<double> score;
  };

  std::vector<Hit> hits;
  bool exact = true;  // True if every search behind the ranking was exact.
  // These keep alive what the hits point to.
  std::vector<std::shared_ptr<const void>> owners;
};

// Finds the nearest items to one signature, in whichever store holds them.
using Searcher =
    std::function<absl::StatusOr<SearchResult>(const Signature&, const SearchOptions&)>;

// Searches around the positives, and orders what that finds. The work beyond those searches
// depends on k, and not on the size of the collection.
absl::StatusOr<Ranking> Rank(const ModelSpace& space, const Question& question,
                             const SearchOptions& options, const Searcher& search);

}  // namespace weft
