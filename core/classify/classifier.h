// Labels a signature from labelled examples.
#pragma once

#include <cstdint>
#include <vector>

#include "core/classify/calibration.h"
#include "core/classify/examples.h"
#include "core/classify/nearest_centre.h"
#include "core/classify/svm.h"
#include "core/progress.h"

namespace weft {

enum class ClassifierMethod : std::uint8_t { kKnn, kSvm, kBarycentre };

struct ClassifierOptions {
  static constexpr int kMaxK = 1000;

  ClassifierMethod method = ClassifierMethod::kKnn;
  int k = 0;  // For k-NN. 0 chooses it by leave-one-out.
  SvmKernel kernel = SvmKernel::kCauchy;

  friend bool operator==(const ClassifierOptions&, const ClassifierOptions&) = default;
};

struct Prediction {
  int label = 0;               // A class of the examples.
  double confidence = 0;       // How often held-out examples with the same margins were right.
  bool unknown = false;        // Much farther from every example than examples are from each other.
  std::vector<double> scores;  // One a class, from 0 to 1.
  std::vector<Neighbour> support;  // The nearest examples of that class.
};

// Plain data, so that it can be stored. It is only meaningful beside the examples it was trained
// on.
struct Classifier {
  // Deterministic. Needs two labels.
  static absl::StatusOr<Classifier> Train(const Examples& examples,
                                          const ClassifierOptions& options, Progress& progress);

  Prediction Predict(const Examples& examples, const float* query) const;

  ClassifierMethod method = ClassifierMethod::kKnn;
  int k = 1;
  SvmModel svm;
  NearestCentre barycentres;
  Calibration calibration;
  double unknown_beyond = 0;  // A divergence from the nearest example.
  double held_out_accuracy = 0;
};

}  // namespace weft
