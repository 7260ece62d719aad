// The Gaussian on 2 x 2 tensors under the affine-invariant metric (Said et al.; Rosu, section 1.3).
// Its density is exp(-d^2(T, centre) / 2 sigma^2) / Z(sigma), against that metric's volume.
#pragma once

#include <optional>

#include <Eigen/Core>

#include "core/geometry/log_tensor.h"
#include "core/models/samples.h"
#include "core/simd/density.h"

namespace weft {

// Its samples have three rows, which are t, re and im of a LogTensor.
struct RiemannianGaussian {
  // These limit sigma and the |z| of the centre. Real structure tensors stay far below them.
  static constexpr double kMaxSigma = 6, kMaxAnisotropy = 20;

  // Returns log Z(sigma).
  static double LogNormaliser(double sigma);
  // Returns E[d^2(T, centre)].
  static double MeanSquaredDistance(double sigma);
  // Inverts MeanSquaredDistance by Newton's method. The result is capped at kMaxSigma.
  static double SigmaFor(double mean_squared_distance);

  // Returns the maximum-likelihood fit. `ridge` is added to the variance along each axis.
  static RiemannianGaussian Fit(const Samples& samples, double ridge);

  // These members let it be a component of a Mixture; mixture.h has the contract.
  static constexpr simd::Component kKind = simd::Component::kRiemannian;
  static simd::Planes PointsOf(const simd::Planes& samples);
  static constexpr int ParameterCount(int /*dimension*/) { return 4; }
  static constexpr int KernelSize(int /*dimension*/) { return 6; }
  static std::optional<RiemannianGaussian> Unpack(const float* parameters, int dimension = 3);
  void Pack(float* parameters) const;
  double Refit(const simd::Planes& points, const float* weights, double ridge, int steps);
  void WriteKernel(double weight, float* kernel) const;
  Eigen::MatrixXd FromNormals(const Eigen::MatrixXd& normals) const;
  RiemannianGaussian Turned(double angle) const {
    return {.centre = centre.Turned(angle), .sigma = sigma};
  }

  LogTensor centre;
  double sigma = 1;
};

// Returns the point that minimises the summed squared affine-invariant distance to `samples`. It
// commutes with congruence: the mean of {A T A'} is A mean A'.
inline LogTensor KarcherMean(const Samples& samples) {
  return RiemannianGaussian::Fit(samples, 1e-6).centre;
}

}  // namespace weft
