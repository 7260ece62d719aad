// Learns from labels how much each feature of a Gaussian signature should count.
#pragma once

#include <vector>

#include "core/classify/examples.h"
#include "core/progress.h"

namespace weft {

// A factor for each feature, in a space of Gaussians whose variances had `ridge` added. Scaling a
// feature before the ridge is added changes how much it counts, and the model is still a Gaussian.
class FeatureWeights {
 public:
  // Finds the factors by gradient descent on a smooth form of the rank of each example's
  // classmates. The examples must have at least two classes.
  static absl::StatusOr<FeatureWeights> Learn(const Examples& examples, double ridge,
                                              Random& random, Progress& progress);

  // Returns one factor per feature, in the order of the means.
  const std::vector<double>& factors() const { return factors_; }

  // Returns the signature that the same image would have with its features scaled by the factors.
  absl::StatusOr<Signature> Apply(const ModelSpace& space, const float* row) const;

 private:
  double ridge_ = 0;
  std::vector<double> factors_;
};

}  // namespace weft
