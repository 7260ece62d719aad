// From a classifier's margins to the probability that it is right.
#pragma once

#include <array>
#include <span>

namespace weft {

// Two measures of how clearly the chosen class won. Both are 0 for a dead heat.
using Margins = std::array<double, 2>;

struct HeldOutResult {
  Margins margins;
  bool right;
};

// A logistic curve, as in Platt scaling.
struct Calibration {
  static Calibration Fit(std::span<const HeldOutResult> results);

  double Confidence(const Margins& margins) const;

  std::array<double, 3> weights{};  // The intercept, then one a margin.
};

}  // namespace weft
