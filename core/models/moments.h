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
  // This is divided by `weight`, so it is the maximum-likelihood estimate.
  Eigen::MatrixXd covariance;
};

// Accumulates moments in memory that does not grow with the number of samples. It sums in single
// precision within a batch, about a point near the data, and in double precision between batches.
// It is not thread-safe.
class MomentAccumulator {
 public:
  explicit MomentAccumulator(int dimension);

  // Adds `count` samples, where `rows[d][i]` is coordinate d of sample i. Null `weights` are all 1.
  void Add(std::span<const float* const> rows, int count, const float* weights = nullptr);

  // Returns the moments of all samples since the last call, which are all zero if they had no
  // weight.
  Moments Finish();

 private:
  void Flush();

  int dimension_;
  simd::Planes batch_;
  int staged_ = 0;
  // The point that sums are taken about. It is empty until a sample has weight.
  std::vector<float> shift_;
  Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> gram_;
};

}  // namespace weft
