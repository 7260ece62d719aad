#include "core/models/gaussian.h"

#include <cmath>
#include <numbers>
#include <utility>

#include <Eigen/Cholesky>

#include "core/geometry/log_tensor.h"
#include "core/models/samples.h"

namespace weft {

Gaussian Gaussian::Fit(const Moments& moments, double ridge) {
  // This share of the trace outweighs rounding to single precision, however large the variances
  // are.
  constexpr double kRelativeRidge = 1e-7;
  Gaussian gaussian{.mean = moments.mean, .covariance = moments.covariance};
  gaussian.covariance.diagonal().array() += ridge + (kRelativeRidge * moments.covariance.trace());
  return gaussian;
}

std::optional<Gaussian> Gaussian::Unpack(const float* parameters, int dimension) {
  Gaussian gaussian{.mean = Eigen::VectorXf::Map(parameters, dimension).cast<double>(),
                    .covariance = UnpackSymmetric(parameters + dimension, dimension)};
  if (!CovarianceRoots::Of(gaussian.covariance)) return std::nullopt;
  return gaussian;
}

void Gaussian::Pack(float* parameters) const {
  Eigen::VectorXf::Map(parameters, dimension()) = mean.cast<float>();
  PackSymmetric(covariance, parameters + dimension());
}

double Gaussian::Refit(const simd::Planes& points, const float* weights, double ridge,
                       int /*steps*/) {
  const Moments moments = MomentsOf(points, weights);
  *this = Fit(moments, ridge);
  constexpr int kMaxTries = 32;
  // Rounding in the sums can still outweigh a ridge that is tiny beside the variances, so the ridge
  // grows fourfold until the covariance is positive definite.
  for (int tries = 0; tries < kMaxTries && !CovarianceRoots::Of(covariance); ++tries) {
    covariance.diagonal().array() += ridge * std::pow(4, tries);
  }
  return moments.weight;
}

void Gaussian::WriteKernel(double weight, float* kernel) const {
  const Eigen::MatrixXd whiten = CovarianceRoots::Of(covariance).value().whiten;
  *kernel++ = static_cast<float>(std::log(weight) + whiten.diagonal().array().log().sum() -
                                 (dimension() * std::log(2 * std::numbers::pi) / 2));
  for (const double value : mean) *kernel++ = static_cast<float>(value);
  for (int r = 0; r < dimension(); ++r) {
    for (int c = 0; c <= r; ++c) *kernel++ = static_cast<float>(whiten(r, c));
  }
}

Eigen::MatrixXd Gaussian::FromNormals(const Eigen::MatrixXd& normals) const {
  return (CovarianceRoots::Of(covariance).value().colour * normals).colwise() + mean;
}

Gaussian Gaussian::Turned(double angle) const { return Mapped(LeTurn(angle, dimension() / 3)); }

void Gaussian::CentreOnZero() {
  // As in Fit, a relative ridge outweighs rounding to single precision.
  constexpr double kRelativeRidge = 1e-6;
  covariance += mean * mean.transpose();
  covariance.diagonal().array() += kRelativeRidge * mean.squaredNorm();
  mean.setZero();
}

Gaussian Gaussian::Mapped(const Eigen::MatrixXd& map) const {
  Moments moments = Transform(map, {.mean = mean, .covariance = covariance});
  return {.mean = std::move(moments.mean), .covariance = std::move(moments.covariance)};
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
