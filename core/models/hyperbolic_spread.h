// The one term of the Jeffrey divergence between Riemannian Gaussians that has no closed form.
#pragma once

#include <array>

namespace weft {

// For T drawn about a centre, how much larger E[h^2] is from a point at hyperbolic distance D than
// from the centre itself. That depends only on sigma and D, so it is integrated once, and
// interpolated to about 1e-4.
class HyperbolicSpread {
 public:
  static constexpr int kTerms = 16;
  using Curve = std::array<float, kTerms>;

  // The dependence on D, for one sigma up to RiemannianGaussian::kMaxSigma.
  static Curve For(double sigma);

  // At least D^2, as in any space without positive curvature.
  static double At(const float* curve, double distance);
};

}  // namespace weft
