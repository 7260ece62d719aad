// Distributions of a magnitude x with density proportional to x^(a - 1) exp(-(x / scale)^b).
#pragma once

#include <cstdint>
#include <span>

#include "core/models/barycentre.h"

namespace weft {

// The special cases that are fitted. Each ties a and b to one shape parameter.
enum class Marginal : std::uint8_t {
  kGaussian,  // The generalised Gaussian, on either side of 0, has a = 1 and the shape b.
  kWeibull,   // The shape is both a and b.
  kGamma,     // The shape is a, and b = 1.
};

class GeneralisedGamma {
 public:
  // Fits and barycentres keep the shape within these limits.
  static constexpr double kLeastShape = 0.1, kMostShape = 20;

  GeneralisedGamma(Marginal marginal, double log_scale, double shape);

  // Fits by maximum likelihood, from the logarithms of `count` magnitudes in a padded row.
  static GeneralisedGamma Fit(Marginal marginal, const float* logs, int count);
  // Returns the centre of `models`. There must be at least one, and all must be of this marginal.
  static GeneralisedGamma Barycentre(Marginal marginal, std::span<const GeneralisedGamma> models,
                                     Side side);

  double log_scale() const { return log_scale_; }
  double shape() const { return shape_; }
  // Returns the probability of a magnitude below exp(`log_x`).
  double Cdf(double log_x) const;
  // Returns KL(this || other). Its exponential term grows only linearly past a cap, so that it
  // stays finite.
  double DivergenceTo(const GeneralisedGamma& other) const;

  // The terms that a comparison needs. A caller may store them, so as not to work them out again.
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

// FitPower returns the maximum-likelihood b and log of the scale, for a known `a`. An `a` of 0
// stands for a = b.
struct PowerFit {
  double log_scale, b;
};
PowerFit FitPower(double a, const float* logs, int count);

}  // namespace weft
