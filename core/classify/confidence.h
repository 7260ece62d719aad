// Turns a classifier's margins into the probability that its answer is right.
#pragma once

#include <array>
#include <span>

namespace weft {

// Two measures of how clearly the chosen class won: the classifier's own margin, and how much
// nearer that class's nearest example is than any other's. Both are 0 for a tie.
using Margins = std::array<double, 2>;

// The outcome of classifying one example that was left out of training.
struct HeldOutResult {
  Margins margins;
  bool right;
};

// A logistic curve over the margins, as in Platt scaling.
struct ConfidenceCurve {
  // Fits the curve. A prior keeps it finite when `results` are few, or are all right.
  static ConfidenceCurve Fit(std::span<const HeldOutResult> results);

  // Returns the probability that an answer with these margins is right.
  double Confidence(const Margins& margins) const;

  // The intercept comes first, then one weight per margin.
  std::array<double, 3> weights{};
};

}  // namespace weft
