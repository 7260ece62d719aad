// Labels that are cheap at each site and that agree with their eight neighbours.
#pragma once

#include <vector>

#include <opencv2/core.hpp>

namespace weft {

// One map a class, all of one size.
using CostMaps = std::vector<cv::Mat1f>;

struct PottsProblem {
  CostMaps costs;
  // What two sites side by side pay for differing. Diagonal ones pay 1 / sqrt(2) of it.
  float smoothness = 1;
  cv::Mat1b free;  // The sites that may change. Empty if all may.
  // If given, sites whose values here are about 1 or more apart pay much less.
  cv::Mat3f contrast;
};

cv::Mat1b CheapestLabels(const CostMaps& costs);

// Neither ever raises the energy.
// Iterated conditional modes: one site at a time, until none changes.
void RunIcm(const PottsProblem& problem, cv::Mat1b& labels);
// Each class in turn takes whichever sites a minimum cut gives it (Boykov, Veksler and Zabih).
void RunExpansions(const PottsProblem& problem, cv::Mat1b& labels, int rounds);

}  // namespace weft
