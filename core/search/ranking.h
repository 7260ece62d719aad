// Orders of results that go beyond the divergence from one query: feedback and diffusion.
#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "core/search/neighbours.h"

namespace weft {

struct Question {
  std::vector<Signature> positives;  // The first is the query, from which divergences are given.
  std::vector<Signature> negatives;
  bool diffuse = false;
};

struct Ranking {
  struct Hit {
    Neighbour neighbour;
    std::optional<double> score;  // Higher is better. None when the divergence gives the order.
  };

  std::vector<Hit> hits;
  bool exact = true;                                // Whether every search behind it was.
  std::vector<std::shared_ptr<const void>> owners;  // Of what the hits point to.
};

using Searcher =
    std::function<absl::StatusOr<SearchResult>(const Signature&, const SearchOptions&)>;

// Searches around the positives, and orders what that finds. The work beyond those searches
// depends on k, and not on the size of the collection.
absl::StatusOr<Ranking> Rank(const ModelSpace& space, const Question& question,
                             const SearchOptions& options, const Searcher& search);

}  // namespace weft
