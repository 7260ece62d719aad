// The one term of the Jeffrey divergence between Riemannian Gaussians that has no closed form.
#pragma once

#include <array>

namespace weft {

// For a tensor T drawn from a Riemannian Gaussian, let h be its hyperbolic distance from a point.
// The spread is how much larger E[h^2] is for a point at distance D from the centre than for the
// centre itself. That depends only on sigma and D, so it is integrated once, and interpolated to
// about 1e-4. Both functions are thread-safe.
class HyperbolicSpread {
 public:
  static constexpr int kTerms = 16;
  using Curve = std::array<float, kTerms>;

  // Returns the spread as a Chebyshev series in D, for one sigma up to
  // RiemannianGaussian::kMaxSigma.
  static Curve For(double sigma);

  // Evaluates a curve at D = `distance`. The result is at least D^2, as in any space without
  // positive curvature.
  static double At(const float* curve, double distance);
};

}  // namespace weft
