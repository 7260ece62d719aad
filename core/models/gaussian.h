// The multivariate Gaussian.
#pragma once

#include <optional>

#include <Eigen/Core>

#include "core/models/moments.h"
#include "core/simd/density.h"

namespace weft {

struct Gaussian {
  // Returns the maximum-likelihood fit, with `ridge` added to every variance so that the covariance
  // is positive definite whatever the data.
  static Gaussian Fit(const Moments& moments, double ridge);

  int dimension() const { return static_cast<int>(mean.size()); }

  // These members let a Gaussian be a component of a Mixture; mixture.h has the contract.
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
  // Returns the model of the turned texture. The samples must be log-Euclidean vectors of one or
  // more tensors.
  Gaussian Turned(double angle) const;

  // Replaces this by the best fit with mean 0 to the same samples.
  void CentreOnZero();

  // Returns the distribution of `map` times a sample.
  Gaussian Mapped(const Eigen::MatrixXd& map) const;

  Eigen::VectorXd mean;
  Eigen::MatrixXd covariance;
};

// Returns the moments of `map` times the samples.
Moments Transform(const Eigen::MatrixXd& map, const Moments& moments);

// A covariance's Cholesky factor and its inverse. Both are lower triangular.
struct CovarianceRoots {
  // Returns nothing if `covariance` is not positive definite.
  static std::optional<CovarianceRoots> Of(const Eigen::MatrixXd& covariance);

  // Returns the inverse of the covariance.
  Eigen::MatrixXd Precision() const;

  Eigen::MatrixXd colour;  // This takes white noise to the distribution.
  Eigen::MatrixXd whiten;  // This takes the distribution to white noise.
};

// Stores a symmetric matrix as its upper triangle, row by row, and returns the end of what it
// wrote. UnpackSymmetric reads it back.
float* PackSymmetric(const Eigen::MatrixXd& matrix, float* out);
Eigen::MatrixXd UnpackSymmetric(const float* packed, int dimension);
constexpr int TriangleSize(int dimension) { return dimension * (dimension + 1) / 2; }

}  // namespace weft
