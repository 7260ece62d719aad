// Distributions whose density depends on x only through q = x' M^-1 x.
#pragma once

#include <cstdint>

#include <Eigen/Core>

#include "core/simd/planes.h"

namespace weft {

enum class Profile : std::uint8_t {
  kGeneralisedGaussian,  // exp(-(q / m)^b), whose shape is b.
  kStudent,              // Whose shape is its degrees of freedom.
  kSirv,                 // Any scale mixture of Gaussians, by Tyler's estimator. It has no shape.
};

struct Elliptical {
  // By the fixed point of the likelihood equation, with the shape refitted at each step.
  // `ridge` is added to each squared coordinate.
  static Elliptical Fit(Profile profile, const simd::Planes& points, double ridge);

  // Scaled so that log q has mean 0, which keeps the scale apart from the shape.
  Eigen::MatrixXd scatter;
  double shape = 1;
  double log_q_deviation = 1;  // As the shape implies it; for a SIRV, as the samples show it.
};

}  // namespace weft
