// Learning how much each feature of a Gaussian signature should count, from labels.
#pragma once

#include <vector>

#include "core/classify/examples.h"
#include "core/progress.h"

namespace weft {

// For a space of Gaussians whose variances had `ridge` added. Scaling a feature before the ridge is
// added changes how much it counts, and leaves a Gaussian.
class FeatureWeights {
 public:
  // Descends a smooth form of the rank of each example's classmates. Needs two classes.
  static absl::StatusOr<FeatureWeights> Learn(const Examples& examples, double ridge,
                                              Random& random, Progress& progress);

  // One a feature, in the order of the means.
  const std::vector<double>& factors() const { return factors_; }

  // The signature that the same image would have with its features scaled by the factors.
  absl::StatusOr<Signature> Apply(const ModelSpace& space, const float* row) const;

 private:
  double ridge_ = 0;
  std::vector<double> factors_;
};

}  // namespace weft
