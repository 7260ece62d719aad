// Labels a signature from labelled examples.
#pragma once

#include <cstdint>
#include <vector>

#include "core/classify/confidence.h"
#include "core/classify/examples.h"
#include "core/classify/nearest_centre.h"
#include "core/classify/svm.h"
#include "core/progress.h"

namespace weft {

enum class ClassifierMethod : std::uint8_t { kKnn, kSvm, kBarycentre };

struct ClassifierOptions {
  static constexpr int kMaxK = 1000;

  ClassifierMethod method = ClassifierMethod::kKnn;
  int k = 0;  // The number of neighbours that vote in k-NN. 0 chooses it by leave-one-out.
  SvmKernel kernel = SvmKernel::kCauchy;

  friend bool operator==(const ClassifierOptions&, const ClassifierOptions&) = default;
};

// A classifier's answer for one query.
struct Prediction {
  int label = 0;  // The chosen class, as an index into Examples::labels().
  // Estimates how often held-out examples with the same margins were right.
  double confidence = 0;
  // True if the query is much farther from every example than examples are from each other.
  bool unknown = false;
  std::vector<double> scores;  // Holds one score per class, from 0 to 1.
  // The nearest examples of the chosen class, nearest first.
  std::vector<Neighbour> support;
};

// A trained classifier. It is plain data, so that it can be stored, and is only meaningful beside
// the examples it was trained on. Several threads may call Predict at once.
struct Classifier {
  // Trains and calibrates a classifier, deterministically. Fails with fewer than two labels.
  static absl::StatusOr<Classifier> Train(const Examples& examples,
                                          const ClassifierOptions& options, Progress& progress);

  // `examples` must be the ones given to Train, and `query` a row of their space.
  Prediction Predict(const Examples& examples, const float* query) const;

  ClassifierMethod method = ClassifierMethod::kKnn;
  int k = 1;
  SvmModel svm;
  NearestCentre barycentres;
  ConfidenceCurve calibration;
  // A query is unknown if its divergence from the nearest example is above this.
  double unknown_beyond = 0;
  // The share of held-out examples that were classified rightly.
  double held_out_accuracy = 0;
};

}  // namespace weft
