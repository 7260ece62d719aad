// Distributions whose density depends on x only through q = x' M^-1 x.
#pragma once

#include <cstdint>

#include <Eigen/Core>

#include "core/simd/planes.h"

namespace weft {

// How the density falls as q grows.
enum class Profile : std::uint8_t {
  kGeneralisedGaussian,  // The density is exp(-(q / m)^b), and the shape is b.
  kStudent,              // The shape is the degrees of freedom.
  // This is any scale mixture of Gaussians, fitted by Tyler's estimator. It has no shape.
  kSirv,
};

struct Elliptical {
  // Fits the columns of `points` by iterating the likelihood equation towards its fixed point, and
  // refits the shape at each step. `ridge` is added to each squared coordinate.
  static Elliptical Fit(Profile profile, const simd::Planes& points, double ridge);

  // This is M, scaled so that log q has mean 0, which keeps the scale apart from the shape.
  Eigen::MatrixXd scatter;
  double shape = 1;
  // The standard deviation of log q that the shape implies, or for a SIRV that the samples show.
  double log_q_deviation = 1;
};

}  // namespace weft
