// A classifier's raw answer, before calibration.
#pragma once

#include <vector>

namespace weft {

struct Verdict {
  int winner = 0;
  double margin = 0;           // How clearly it won; 0 for a dead heat.
  std::vector<double> scores;  // One a class, from 0 to 1.
};

}  // namespace weft
