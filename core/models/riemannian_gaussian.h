// The Gaussian on 2 x 2 tensors under the affine-invariant metric (Said et al.; Rosu, section 1.3).
// Its density is exp(-d^2(T, centre) / 2 sigma^2) / Z(sigma), against that metric's volume.
#pragma once

#include <optional>

#include <Eigen/Core>

#include "core/geometry/log_tensor.h"
#include "core/models/samples.h"
#include "core/simd/density.h"

namespace weft {

// Samples are rows t, re, im.
struct RiemannianGaussian {
  // Structure tensors stay far below these.
  static constexpr double kMaxSigma = 6, kMaxAnisotropy = 20;

  static double LogNormaliser(double sigma);
  // E[d^2(T, centre)].
  static double MeanSquaredDistance(double sigma);
  // Its inverse, by Newton's method, capped at kMaxSigma.
  static double SigmaFor(double mean_squared_distance);

  // The maximum-likelihood fit. `ridge` is added to the variance along each axis.
  static RiemannianGaussian Fit(const Samples& samples, double ridge);

  // What a mixture needs of its components; mixture.h has the contract.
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

// The point that minimises the summed squared affine-invariant distance to `samples`.
// Commutes with congruence: the mean of {A T A'} is A mean A'.
inline LogTensor KarcherMean(const Samples& samples) {
  return RiemannianGaussian::Fit(samples, 1e-6).centre;
}

}  // namespace weft
