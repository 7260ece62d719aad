#include "core/models/gaussian.h"

#include <Eigen/Cholesky>

namespace weft {

Gaussian Gaussian::Fit(const Moments& moments, double ridge) {
  Gaussian gaussian{.mean = moments.mean, .covariance = moments.covariance};
  // The relative part outweighs rounding to single precision, however large the variances are.
  gaussian.covariance.diagonal().array() += ridge + (1e-7 * moments.covariance.trace());
  return gaussian;
}

Moments Transform(const Eigen::MatrixXd& map, const Moments& moments) {
  return {.weight = moments.weight,
          .mean = map * moments.mean,
          .covariance = map * moments.covariance * map.transpose()};
}

std::optional<CovarianceRoots> CovarianceRoots::Of(const Eigen::MatrixXd& covariance) {
  const Eigen::LLT<Eigen::MatrixXd> cholesky(covariance);
  if (cholesky.info() != Eigen::Success) return std::nullopt;
  CovarianceRoots roots{.colour = cholesky.matrixL(),
                        .whiten = Eigen::MatrixXd::Identity(covariance.rows(), covariance.cols())};
  cholesky.matrixL().solveInPlace(roots.whiten);
  return roots;
}

Eigen::MatrixXd CovarianceRoots::Precision() const { return whiten.transpose() * whiten; }

float* PackSymmetric(const Eigen::MatrixXd& matrix, float* out) {
  for (Eigen::Index i = 0; i < matrix.rows(); ++i) {
    for (Eigen::Index j = i; j < matrix.cols(); ++j) *out++ = static_cast<float>(matrix(j, i));
  }
  return out;
}

Eigen::MatrixXd UnpackSymmetric(const float* packed, int dimension) {
  Eigen::MatrixXd matrix(dimension, dimension);
  for (int i = 0; i < dimension; ++i) {
    for (int j = i; j < dimension; ++j) matrix(i, j) = matrix(j, i) = *packed++;
  }
  return matrix;
}

}  // namespace weft
