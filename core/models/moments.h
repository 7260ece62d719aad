// The weighted mean and covariance of a stream of samples.
#pragma once

#include <span>
#include <vector>

#include <Eigen/Core>

#include "core/simd/planes.h"

namespace weft {

struct Moments {
  double weight = 0;
  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;  // Divided by `weight`: the maximum-likelihood estimate.
};

// Sums in single precision within a batch, about a point near the data, and in double between
// batches. Memory does not grow with the number of samples.
class MomentAccumulator {
 public:
  explicit MomentAccumulator(int dimension);

  // `rows[d][i]` is coordinate d of sample i. Null `weights` are all 1.
  void Add(std::span<const float* const> rows, int count, const float* weights = nullptr);

  // The moments of all samples since the last call. All zero if they had no weight.
  Moments Finish();

 private:
  void Flush();

  int dimension_;
  simd::Planes batch_;
  int staged_ = 0;
  std::vector<float> shift_;  // Empty until a sample has weight.
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> gram_;
};

}  // namespace weft
