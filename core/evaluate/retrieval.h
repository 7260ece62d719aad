// Measures how well a divergence ranks the items of a query's own class first (Rosu, section
// 3.3.1).
#pragma once

#include <span>
#include <vector>

#include "core/classify/examples.h"
#include "core/progress.h"

namespace weft {

// Scores that are averaged over queries. Every rate is from 0 to 1.
struct RetrievalScores {
  // The precision and recall of the first k results.
  struct Cutoff {
    int k = 0;
    double precision = 0, recall = 0;
  };

  int queries = 0;  // Counts only the queries that have something to find.
  // The average retrieval rate is the share of a class of N among the first N results.
  double arr = 0;
  // MPEG-7's normalised rank is 0 when perfect, and 1 when nothing is found within 2N.
  double anmrr = 0;
  double map = 0;  // Mean average precision.
  std::vector<Cutoff> cutoffs;
  std::vector<double> arr_by_class;
};

// Ranks all examples for each of `queries`, breaking ties by position. If `groups` has one number
// per example, a query's own group is left out of its results. If it is empty, a query finds even
// itself.
absl::StatusOr<RetrievalScores> ScoreRetrieval(const Examples& examples,
                                               std::span<const int> queries,
                                               std::span<const int> groups, Progress& progress);

}  // namespace weft
