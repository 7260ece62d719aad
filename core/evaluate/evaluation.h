// The thesis's retrieval and classification protocols (Rosu, section 3.3).
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/classify/classifier.h"
#include "core/evaluate/retrieval.h"

namespace weft {

struct EvaluationOptions {
  absl::Status Validate() const;

  // Items that share this metadata value are never on both sides of a split, nor in one another's
  // results.
  std::string group_by;
  bool exclude_query = false;  // From its own results. The thesis counts it.
  int resample_size = 25;      // Items a class.
  int resample_rounds = 100;   // 0 skips that protocol.
  int splits = 10;             // 0 skips classification.
  double train_fraction = 0.5;
  ClassifierOptions classifier;
  std::uint64_t seed = 0;
};

// Over rounds or splits.
struct Spread {
  static Spread Of(const std::vector<double>& values);

  double mean = 0, deviation = 0;
};

struct ClassificationScores {
  // From one matrix a split, of true classes by predicted classes, row by row.
  static ClassificationScores Of(const std::vector<std::vector<int>>& matrices, int classes);

  Spread accuracy, kappa;
  // One a class, over the splits in which it is defined.
  std::vector<Spread> producers_accuracy, users_accuracy;
  std::vector<int> confusion;  // Summed over the splits.
};

struct Evaluation {
  std::vector<std::string> labels;
  std::vector<int> class_sizes;
  int groups = 0;
  bool query_counts = true;
  RetrievalScores retrieval;
  int resample_size = 0;  // Smaller than asked for if a class is.
  std::optional<Spread> resampled_arr;
  std::optional<ClassificationScores> classification;
};

// The same examples and options always give the same result. A large collection is ranked for a
// sample of queries, and tested on a sample of each split.
absl::StatusOr<Evaluation> Evaluate(const Examples& examples, const EvaluationOptions& options,
                                    Progress& progress);

}  // namespace weft
