// Distributions of a magnitude x with density proportional to x^(a - 1) exp(-(x / scale)^b).
#pragma once

#include <cstdint>
#include <span>

#include "core/models/barycentre.h"

namespace weft {

// Each has one shape.
enum class Marginal : std::uint8_t {
  kGaussian,  // The generalised Gaussian, on either side of 0: a = 1, and b is the shape.
  kWeibull,   // a = b.
  kGamma,     // b = 1.
};

class GeneralisedGamma {
 public:
  static constexpr double kLeastShape = 0.1, kMostShape = 20;

  GeneralisedGamma(Marginal marginal, double log_scale, double shape);

  // By maximum likelihood, from the logarithms of `count` magnitudes in a padded row.
  static GeneralisedGamma Fit(Marginal marginal, const float* logs, int count);
  // There is at least one model, and all are of this marginal.
  static GeneralisedGamma Barycentre(Marginal marginal, std::span<const GeneralisedGamma> models,
                                     Side side);

  double log_scale() const { return log_scale_; }
  double shape() const { return shape_; }
  double Cdf(double log_x) const;
  // KL(this || other), capped so that it stays finite.
  double DivergenceTo(const GeneralisedGamma& other) const;

  // What a comparison needs, so that one need not be worked out again.
  struct Terms {
    double a, b, log_gamma, mean_log;
  };
  GeneralisedGamma(double log_scale, double shape, const Terms& terms)
      : log_scale_(log_scale), shape_(shape), terms_(terms) {}
  const Terms& terms() const { return terms_; }

 private:
  double log_scale_, shape_;
  Terms terms_;
};

// The maximum-likelihood log of the scale, and b, for a known `a`. An `a` of 0 stands for a = b.
struct PowerFit {
  double log_scale, b;
};
PowerFit FitPower(double a, const float* logs, int count);

}  // namespace weft
