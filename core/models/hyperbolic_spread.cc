#include "core/models/hyperbolic_spread.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include <Eigen/Core>
#include <boost/math/quadrature/gauss.hpp>

#include "core/models/riemannian_gaussian.h"

namespace weft {
namespace {

constexpr int kTerms = HyperbolicSpread::kTerms;
using Table = Eigen::Matrix<double, kTerms, kTerms>;
using Rule = boost::math::quadrature::gauss<double, 30>;

// The spread over D^2 tends to 1 + c / D, so it is smooth in D / (D + kKnee).
constexpr double kKnee = 5, kFarthest = 2 * RiemannianGaussian::kMaxAnisotropy;
constexpr double kSpan = kFarthest / (kFarthest + kKnee);

double Integrate(double sigma, double distance) {
  const auto density = [&](double h) { return std::exp(-h * h / (sigma * sigma)) * std::sinh(h); };
  const auto gain = [&](double h) {
    const double radial = std::pow(std::sinh((h - distance) / 2), 2),
                 angular = std::sinh(h) * std::sinh(distance);
    // The angle is pi u^3, which puts nodes where the path passes close to the other point.
    const auto squared = [&](double u) {
      const double half_chord = std::sin(std::numbers::pi * u * u * u / 2);
      return 3 * u * u *
             std::pow(2 * std::asinh(std::sqrt(radial + (angular * half_chord * half_chord))), 2);
    };
    return density(h) * (Rule::integrate(squared, 0, 1) - (h * h));
  };
  // The density is close to a bell of deviation sigma / sqrt(2) around its mode, so these limits
  // leave out a negligible part of it.
  const double mode = sigma * sigma / 2, from = std::max(mode - (4 * sigma), 0.0),
               to = mode + (4.5 * sigma);
  return Rule::integrate(gain, from, to) / Rule::integrate(density, from, to);
}

// Returns the Chebyshev coefficients, with a row for each term in D and a column for each term in
// sigma.
Table Interpolate() {
  Table values, transform;
  const auto phase = [](int node) { return std::numbers::pi * (node + 0.5) / kTerms; };
  for (int i = 0; i < kTerms; ++i) {
    const double share = kSpan * (1 + std::cos(phase(i))) / 2,
                 distance = kKnee * share / (1 - share);
    for (int j = 0; j < kTerms; ++j) {
      values(i, j) =
          Integrate(RiemannianGaussian::kMaxSigma * (1 + std::cos(phase(j))) / 2, distance) /
          (distance * distance);
      transform(i, j) = (i == 0 ? 1.0 : 2.0) * std::cos(i * phase(j)) / kTerms;
    }
  }
  return transform * values * transform.transpose();
}

template <typename Coefficient>
double Clenshaw(Coefficient coefficient, double x) {
  double next = 0, after = 0;
  for (int k = kTerms - 1; k > 0; --k)
    after = std::exchange(next, (2 * x * next) - after + coefficient(k));
  return (x * next) - after + coefficient(0);
}

}  // namespace

HyperbolicSpread::Curve HyperbolicSpread::For(double sigma) {
  static const Table kTable = Interpolate();
  Curve curve{};
  for (int i = 0; i < kTerms; ++i) {
    curve[i] = static_cast<float>(Clenshaw([i](int k) { return kTable(i, k); },
                                           (2 * sigma / RiemannianGaussian::kMaxSigma) - 1));
  }
  return curve;
}

double HyperbolicSpread::At(const float* curve, double distance) {
  const double ratio = Clenshaw([curve](int k) { return curve[k]; },
                                (2 * distance / (distance + kKnee) / kSpan) - 1);
  return std::max(ratio, 1.0) * distance * distance;
}

}  // namespace weft
