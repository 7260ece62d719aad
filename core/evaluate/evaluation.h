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
  // Leaves a query out of its own results. The thesis counts it.
  bool exclude_query = false;
  int resample_size = 25;     // Each round of resampling draws this many items per class.
  int resample_rounds = 100;  // 0 skips resampling.
  // The number of random splits into training and test items. 0 skips classification.
  int splits = 10;
  double train_fraction = 0.5;
  ClassifierOptions classifier;
  std::uint64_t seed = 0;
};

// The mean and the sample standard deviation of a score over rounds or splits.
struct Spread {
  static Spread Of(const std::vector<double>& values);

  double mean = 0, deviation = 0;
};

struct ClassificationScores {
  // Summarises one confusion matrix per split. Each is stored row by row, with a row for each true
  // class and a column for each predicted class.
  static ClassificationScores Of(const std::vector<std::vector<int>>& matrices, int classes);

  Spread accuracy, kappa;
  // Each class's recall and precision, over the splits in which they are defined.
  std::vector<Spread> producers_accuracy, users_accuracy;
  std::vector<int> confusion;  // The confusion matrices, summed over the splits.
};

struct Evaluation {
  std::vector<std::string> labels;
  std::vector<int> class_sizes;
  int groups = 0;            // The number of groups under `group_by`.
  bool query_counts = true;  // Says whether a query counted among its own results.
  RetrievalScores retrieval;
  int resample_size = 0;  // This is smaller than was asked for if some class is smaller.
  std::optional<Spread> resampled_arr;
  std::optional<ClassificationScores> classification;
};

// Scores retrieval and classification on `examples`. The same examples and options always give the
// same result. A large collection is ranked for a sample of queries, and tested on a sample of each
// split.
absl::StatusOr<Evaluation> Evaluate(const Examples& examples, const EvaluationOptions& options,
                                    Progress& progress);

}  // namespace weft
