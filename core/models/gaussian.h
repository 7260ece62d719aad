// The multivariate Gaussian.
#pragma once

#include <optional>

#include <Eigen/Core>

#include "core/models/moments.h"

namespace weft {

struct Gaussian {
  // The maximum-likelihood fit, with `ridge` added to every variance so that the covariance is
  // positive definite whatever the data.
  static Gaussian Fit(const Moments& moments, double ridge);

  int dimension() const { return static_cast<int>(mean.size()); }

  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
};

// The moments of `map` times the samples.
Moments Transform(const Eigen::MatrixXd& map, const Moments& moments);

// A covariance's Cholesky factor and its inverse. Both are lower triangular.
struct CovarianceRoots {
  // Nothing if `covariance` is not positive definite.
  static std::optional<CovarianceRoots> Of(const Eigen::MatrixXd& covariance);

  Eigen::MatrixXd Precision() const;

  Eigen::MatrixXd colour;  // Takes white noise to the distribution.
  Eigen::MatrixXd whiten;  // And back.
};

// Stores a symmetric matrix as its upper triangle, row by row. Returns the end of what it wrote.
float* PackSymmetric(const Eigen::MatrixXd& matrix, float* out);
Eigen::MatrixXd UnpackSymmetric(const float* packed, int dimension);
constexpr int TriangleSize(int dimension) { return dimension * (dimension + 1) / 2; }

}  // namespace weft
