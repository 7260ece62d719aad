// Classifies by the nearest of the classes' barycentres.
#pragma once

#include <vector>

#include "core/classify/examples.h"
#include "core/classify/verdict.h"
#include "core/progress.h"

namespace weft {

struct NearestCentre {
  // Trains on `examples`, and appends to `verdicts` one for each of `held_out`, from centres that
  // were found without its fold.
  static absl::StatusOr<NearestCentre> Train(const Examples& examples,
                                             std::span<const int> held_out,
                                             std::vector<Verdict>& verdicts, Progress& progress);

  // Scores go as one over the divergence, and the margin is the log of the ratio of the best two.
  Verdict Decide(const ModelSpace& space, const float* query) const;

  std::vector<Signature> centres;  // One a class; empty for a class without examples.
};

}  // namespace weft
