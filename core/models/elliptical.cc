#include "core/models/elliptical.h"

#include <algorithm>
#include <cmath>

#include <boost/math/special_functions/trigamma.hpp>
#include <boost/math/tools/minima.hpp>

#include "core/models/generalised_gamma.h"
#include "core/models/mixture.h"

namespace weft {
namespace {

using boost::math::trigamma;

// Fits the shape to log q, whose mean is 0, and writes each sample's weight in the next scatter.
void FitShape(Profile profile, int dimension, const simd::Planes& logs, Elliptical& model,
              simd::Planes& weights) {
  const auto log_q = Eigen::ArrayXf::Map(logs[0], logs.columns());
  auto weight = Eigen::ArrayXf::Map(weights[0], logs.columns());
  const double half = dimension / 2.0, variance = log_q.square().mean();
  if (profile == Profile::kGeneralisedGaussian) {
    // Past this power the iteration diverges.
    constexpr double kMaxPower = 2.0;
    model.shape = std::min(FitPower(half, logs[0], logs.columns()).b, kMaxPower);
    model.log_q_deviation = std::sqrt(trigamma(half / model.shape)) / model.shape;
    weight = (log_q * static_cast<float>(model.shape - 1)).exp();
  } else if (profile == Profile::kStudent) {
    // q is a ratio of chi-squares, so the variance of its log is a sum of two trigammas.
    const auto miss = [&](double log_freedom) {
      return std::abs(trigamma(half) + trigamma(std::exp(log_freedom) / 2) - variance);
    };
    // The search covers about 0.4 to 150 degrees of freedom, to this many bits.
    constexpr double kMinLogFreedom = -1.0;
    constexpr double kMaxLogFreedom = 5.0;
    constexpr int kSearchBits = 16;
    model.shape = std::exp(
        boost::math::tools::brent_find_minima(miss, kMinLogFreedom, kMaxLogFreedom, kSearchBits)
            .first);
    model.log_q_deviation = std::sqrt(trigamma(half) + trigamma(model.shape / 2));
    const double typical =
        std::exp(boost::math::digamma(half) - boost::math::digamma(model.shape / 2));
    weight = (1 + (static_cast<float>(typical) * log_q.exp())).inverse();
  } else {
    model.log_q_deviation = std::sqrt(std::max(variance, trigamma(half)));
    weight = (-log_q).exp();
  }
}

}  // namespace

Elliptical Elliptical::Fit(Profile profile, const simd::Planes& points, double ridge) {
  // The iteration takes a fixed number of steps, with no test of convergence.
  constexpr int kSteps = 6;
  // This share of the total variance keeps the scatter well conditioned at any scale.
  constexpr double kRelativeRidge = 1e-5;
  const int dimension = points.rows(), count = points.columns();
  simd::Planes logs(1, count), weights(1, count);
  std::vector<float> kernel(Gaussian::KernelSize(dimension));
  Elliptical model;
  for (int step = 0; step < kSteps; ++step) {
    const Moments moments = MomentsOf(points, step == 0 ? nullptr : weights[0]);
    Gaussian round = Gaussian::Fit(moments, ridge + (kRelativeRidge * moments.covariance.trace()));
    round.CentreOnZero();
    round.WriteKernel(1, kernel.data());
    const float floor = static_cast<float>(
        ridge * CovarianceRoots::Of(round.covariance).value().whiten.squaredNorm());
    kernel[0] = 0;  // Without its constant, the log density is -q / 2.
    simd::MixtureLogDensity({.kind = Gaussian::kKind, .data = kernel.data(), .size = 0, .count = 1},
                            simd::AllOf(points), logs[0]);
    auto log_q = Eigen::ArrayXf::Map(logs[0], count);
    log_q = (floor - (2 * log_q)).log();
    const float mean = log_q.mean();
    log_q -= mean;
    model.scatter = round.covariance * std::exp(mean);
    FitShape(profile, dimension, logs, model, weights);
  }
  return model;
}

}  // namespace weft
