// A classifier's raw answer, before calibration.
#pragma once

#include <vector>

namespace weft {

struct Verdict {
  int winner = 0;              // The chosen class, as an index into Examples::labels().
  double margin = 0;           // Says how clearly the winner won, and is 0 for a tie.
  std::vector<double> scores;  // Holds one score per class, from 0 to 1.
};

}  // namespace weft
