// Solves the Potts model, which looks for labels that are cheap at each site and that agree with
// their eight neighbours.
#pragma once

#include <vector>

#include <opencv2/core.hpp>

namespace weft {

// Holds the cost of each class at each site, in one map per class. All have one size.
using CostMaps = std::vector<cv::Mat1f>;

struct PottsProblem {
  CostMaps costs;
  // Two sites side by side pay this for differing. Diagonal ones pay 1 / sqrt(2) of it.
  float smoothness = 1;
  cv::Mat1b free;  // Marks the sites that may change. It is empty if all may.
  // If given, sites whose values here are about 1 or more apart pay much less.
  cv::Mat3f contrast;
};

// Returns the cheapest class at each site, without regard to its neighbours.
cv::Mat1b CheapestLabels(const CostMaps& costs);

// Both solvers improve `labels` in place, and never raise the energy. This one runs iterated
// conditional modes, which changes one site at a time until none changes, for at most 30 sweeps.
void RunIcm(const PottsProblem& problem, cv::Mat1b& labels);
// Runs up to `rounds` of alpha-expansion, in which each class in turn takes whichever sites a
// minimum cut gives it (Boykov, Veksler and Zabih).
void RunExpansions(const PottsProblem& problem, cv::Mat1b& labels, int rounds);

}  // namespace weft
