// The multivariate Gaussian.
#pragma once

#include <optional>

#include <Eigen/Core>

#include "core/models/moments.h"
#include "core/simd/density.h"

namespace weft {

struct Gaussian {
  // The maximum-likelihood fit, with `ridge` added to every variance so that the covariance is
  // positive definite whatever the data.
  static Gaussian Fit(const Moments& moments, double ridge);

  int dimension() const { return static_cast<int>(mean.size()); }

  // What a mixture needs of its components; mixture.h has the contract.
  static constexpr simd::Component kKind = simd::Component::kGaussian;
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): no copy is the point.
  static const simd::Planes& PointsOf(const simd::Planes& samples) { return samples; }
  static constexpr int ParameterCount(int dimension) { return dimension * (dimension + 3) / 2; }
  static constexpr int KernelSize(int dimension) { return 1 + ParameterCount(dimension); }
  static std::optional<Gaussian> Unpack(const float* parameters, int dimension);
  void Pack(float* parameters) const;
  double Refit(const simd::Planes& points, const float* weights, double ridge, int steps);
  void WriteKernel(double weight, float* kernel) const;
  Eigen::MatrixXd FromNormals(const Eigen::MatrixXd& normals) const;
  // The samples are log-Euclidean vectors of one or more tensors.
  Gaussian Turned(double angle) const;

  // Becomes the best fit with mean 0 to the same samples.
  void CentreOnZero();

  // The distribution of `map` times a sample.
  Gaussian Mapped(const Eigen::MatrixXd& map) const;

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
