#include "core/classify/confidence.h"

#include <cmath>

#include <Eigen/LU>

namespace weft {

// The fit ends after this many steps, or once a step is shorter than the tolerance.
constexpr int kMaxNewtonSteps = 50;
constexpr double kTolerance = 1e-6;

ConfidenceCurve ConfidenceCurve::Fit(std::span<const HeldOutResult> results) {
  // The Gaussian prior gives a tie even odds, and has confidence rising with each margin. It
  // decides the curve when the results are too few, or are all right.
  const Eigen::Vector3d prior(0, 1, 2), prior_precision(1, 0.2, 0.05);
  ConfidenceCurve curve;
  auto weights = Eigen::Vector3d::Map(curve.weights.data());
  for (int step = 0; step < kMaxNewtonSteps; ++step) {
    Eigen::Vector3d gradient = prior_precision.cwiseProduct(weights - prior);
    Eigen::Matrix3d hessian = prior_precision.asDiagonal();
    for (const HeldOutResult& result : results) {
      const Eigen::Vector3d x(1, result.margins[0], result.margins[1]);
      const double p = curve.Confidence(result.margins);
      gradient += (p - (result.right ? 1 : 0)) * x;
      hessian += p * (1 - p) * x * x.transpose();
    }
    const Eigen::Vector3d change = hessian.inverse() * gradient;
    weights -= change / std::max(1.0, change.norm());  // Newton's full step can overshoot.
    if (change.norm() < kTolerance) break;
  }
  return curve;
}

double ConfidenceCurve::Confidence(const Margins& margins) const {
  return 1 / (1 + std::exp(-(weights[0] + (weights[1] * margins[0]) + (weights[2] * margins[1]))));
}

}  // namespace weft
