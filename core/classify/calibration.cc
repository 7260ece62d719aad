#include "core/classify/calibration.h"

#include <cmath>

#include <Eigen/LU>

namespace weft {

Calibration Calibration::Fit(std::span<const HeldOutResult> results) {
  // The prior has a dead heat at even odds, and confidence rising with each margin. It decides the
  // curve when the results are too few, or all right.
  const Eigen::Vector3d prior(0, 1, 2), firmness(1, 0.2, 0.05);
  Calibration curve;
  auto weights = Eigen::Vector3d::Map(curve.weights.data());
  for (int step = 0; step < 50; ++step) {
    Eigen::Vector3d slope = firmness.cwiseProduct(weights - prior);
    Eigen::Matrix3d bend = firmness.asDiagonal();
    for (const HeldOutResult& result : results) {
      const Eigen::Vector3d x(1, result.margins[0], result.margins[1]);
      const double p = curve.Confidence(result.margins);
      slope += (p - (result.right ? 1 : 0)) * x;
      bend += p * (1 - p) * x * x.transpose();
    }
    const Eigen::Vector3d change = bend.inverse() * slope;
    weights -= change / std::max(1.0, change.norm());  // Newton's full step can overshoot.
    if (change.norm() < 1e-6) break;
  }
  return curve;
}

double Calibration::Confidence(const Margins& margins) const {
  return 1 / (1 + std::exp(-(weights[0] + (weights[1] * margins[0]) + (weights[2] * margins[1]))));
}

}  // namespace weft
