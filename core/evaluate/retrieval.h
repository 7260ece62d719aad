// How well a divergence ranks the items of a query's own class first (Rosu, section 3.3.1).
#pragma once

#include <span>
#include <vector>

#include "core/classify/examples.h"
#include "core/progress.h"

namespace weft {

// Rates are from 0 to 1.
struct RetrievalScores {
  struct Cutoff {
    int k = 0;
    double precision = 0, recall = 0;
  };

  int queries = 0;   // Those that have something to find.
  double arr = 0;    // The share of a class of N among the first N results.
  double anmrr = 0;  // MPEG-7's normalised rank: 0 is perfect, and 1 is nothing found within 2N.
  double map = 0;    // Mean average precision.
  std::vector<Cutoff> cutoffs;
  std::vector<double> arr_by_class;
};

// Ranks all examples for each of `queries`, with ties in their order. With `groups`, one number an
// example, a query's own group is left out of its results. Without, it finds even itself.
absl::StatusOr<RetrievalScores> ScoreRetrieval(const Examples& examples,
                                               std::span<const int> queries,
                                               std::span<const int> groups, Progress& progress);

}  // namespace weft
