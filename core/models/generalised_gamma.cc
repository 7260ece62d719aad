#include "core/models/generalised_gamma.h"

#include <algorithm>
#include <cmath>

#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <boost/math/tools/minima.hpp>

#include "core/simd/powers.h"

namespace weft {
namespace {

// Boost would otherwise work in long doubles, at several times the cost.
constexpr boost::math::policies::policy<boost::math::policies::promote_double<false>> kDoubles;

double Digamma(double x) { return boost::math::digamma(x, kDoubles); }
double Trigamma(double x) { return boost::math::trigamma(x, kDoubles); }

double LogGamma(double x) {
  int sign = 0;
  return lgamma_r(x, &sign);  // std::lgamma writes a global.
}

double Clamped(double shape) {
  return std::clamp(shape, GeneralisedGamma::kLeastShape, GeneralisedGamma::kMostShape);
}

// Brent's method finds a minimum to this many bits, or about five digits.
constexpr int kSearchBits = 18;

template <typename Cost>
std::pair<double, double> Least(Cost cost, double low, double high) {
  return boost::math::tools::brent_find_minima(cost, low, high, kSearchBits);
}

}  // namespace

GeneralisedGamma::GeneralisedGamma(Marginal marginal, double log_scale, double shape)
    : log_scale_(log_scale), shape_(shape) {
  const double a = marginal == Marginal::kGaussian ? 1 : shape,
               b = marginal == Marginal::kGamma ? 1 : shape;
  terms_ = {
      .a = a, .b = b, .log_gamma = LogGamma(a / b), .mean_log = log_scale + (Digamma(a / b) / b)};
}

PowerFit FitPower(double a, const float* logs, int count) {
  const auto shift = static_cast<float>(simd::PowerMeans(logs, count, 0, 0)[1]);
  PowerFit fit{.b = 1};
  constexpr int kMaxSteps = 30;
  // One step changes b by at most a factor of about 2, since a full step can overshoot.
  constexpr double kMaxLogStep = 0.7;
  // Convergence is quadratic, so a step of this relative size leaves a far smaller error.
  constexpr double kTolerance = 3e-3;
  // This is Newton's method on log b, for the likelihood with the scale already at its best.
  for (int step = 0; step < kMaxSteps; ++step) {
    const auto [mean, first, second] =
        simd::PowerMeans(logs, count, shift, static_cast<float>(fit.b));
    const double b = fit.b, k = a == 0 ? 1 : a / b, centre = first / mean,
                 spread = (second / mean) - (centre * centre);
    const double value =
        a == 0 ? 1 - (b * centre) : 1 + (k * (Digamma(k) + std::log(mean / k) - (b * centre)));
    const double slope = a == 0 ? -b * (centre + (b * spread))
                                : 1 - value + (k * (1 - (k * Trigamma(k)) - (b * b * spread)));
    const double change = slope < 0 ? std::clamp(-value / slope, -kMaxLogStep, kMaxLogStep)
                                    : std::copysign(kMaxLogStep, value);
    fit.b = Clamped(b * std::exp(change));
    // The scale is corrected to first order, which is all that the last step needs.
    fit.log_scale =
        shift +
        ((std::log(mean) + (centre * (fit.b - b)) - std::log(a == 0 ? 1 : a / fit.b)) / fit.b);
    if (std::abs(fit.b - b) < kTolerance * b) break;
  }
  return fit;
}

GeneralisedGamma GeneralisedGamma::Fit(Marginal marginal, const float* logs, int count) {
  if (marginal != Marginal::kGamma) {
    const PowerFit fit = FitPower(marginal == Marginal::kGaussian ? 1 : 0, logs, count);
    return {marginal, fit.log_scale, fit.b};
  }
  // Equal magnitudes have a gap of 0, which would give an infinite shape.
  constexpr double kMinGap = 1e-3;
  constexpr int kNewtonSteps = 8;
  const double shift = simd::PowerMeans(logs, count, 0, 0)[1];
  const double gap =
      std::max(std::log(simd::PowerMeans(logs, count, static_cast<float>(shift), 1)[0]), kMinGap);
  // Newton's method solves log a - digamma(a) = gap, starting from below the root.
  double shape = 0.5 / gap;
  for (int step = 0; step < kNewtonSteps; ++step)
    shape -= (std::log(shape) - Digamma(shape) - gap) / ((1 / shape) - Trigamma(shape));
  return {marginal, shift + gap - std::log(Clamped(shape)), Clamped(shape)};
}

double GeneralisedGamma::Cdf(double log_x) const {
  // The distribution function is 1 long before this, and the exponential stays finite.
  constexpr double kMaxExponent = 50.0;
  return boost::math::gamma_p(terms_.a / terms_.b,
                              std::exp(std::min(terms_.b * (log_x - log_scale_), kMaxExponent)),
                              kDoubles);
}

double GeneralisedGamma::DivergenceTo(const GeneralisedGamma& other) const {
  const Terms &p = terms_, &q = other.terms_;
  const double moment =
      (q.b * (log_scale_ - other.log_scale_)) + LogGamma((p.a + q.b) / p.b) - p.log_gamma;
  // Past the cap the exponential goes on as a line, so that a farther model is still farther.
  constexpr double kCap = 20;
  const double tail = moment <= kCap ? std::exp(moment) : std::exp(kCap) * (1 + moment - kCap);
  return std::log(p.b / q.b) + (q.a * other.log_scale_) - (p.a * log_scale_) + q.log_gamma -
         p.log_gamma + ((p.a - q.a) * p.mean_log) - (p.a / p.b) + tail;
}

GeneralisedGamma GeneralisedGamma::Barycentre(Marginal marginal,
                                              std::span<const GeneralisedGamma> models, Side side) {
  const auto [lowest, highest] = std::ranges::minmax(
      models, {}, [](const GeneralisedGamma& model) { return model.terms_.mean_log; });
  // The mean of log x, unlike the scale, hardly moves with the shape, so it has a narrow bracket.
  const auto with = [&](const GeneralisedGamma& unit, double mean_log) {
    Terms terms = unit.terms_;
    terms.mean_log = mean_log;
    return GeneralisedGamma(mean_log - unit.terms_.mean_log, unit.shape_, terms);
  };
  const auto best_place = [&](const GeneralisedGamma& unit) {
    const auto cost = [&](double mean_log) {
      const GeneralisedGamma centre = with(unit, mean_log);
      double sum = 0;
      for (const GeneralisedGamma& model : models) {
        sum += (side == Side::kRight ? 0 : centre.DivergenceTo(model)) +
               (side == Side::kLeft ? 0 : model.DivergenceTo(centre));
      }
      return sum;
    };
    return Least(cost, lowest.terms_.mean_log - 2, highest.terms_.mean_log + 2);
  };
  const auto unit_of = [&](double log_shape) {
    return GeneralisedGamma(marginal, 0, Clamped(std::exp(log_shape)));
  };
  const GeneralisedGamma unit =
      unit_of(Least([&](double log_shape) { return best_place(unit_of(log_shape)).second; },
                    std::log(kLeastShape), std::log(kMostShape))
                  .first);
  return with(unit, best_place(unit).first);
}

}  // namespace weft
