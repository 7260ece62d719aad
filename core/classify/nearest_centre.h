// Classifies by the nearest of the classes' barycentres.
#pragma once

#include <vector>

#include "core/classify/examples.h"
#include "core/classify/verdict.h"
#include "core/progress.h"

namespace weft {

// A classifier that holds one symmetrised barycentre per class.
struct NearestCentre {
  // Trains on all of `examples`. For each of `held_out`, it appends to `verdicts` the answer of
  // centres that were found without that example's fold. Fails if the space has no barycentres.
  static absl::StatusOr<NearestCentre> Train(const Examples& examples,
                                             std::span<const int> held_out,
                                             std::vector<Verdict>& verdicts, Progress& progress);

  // Picks the nearest centre. Scores are inversely proportional to the divergence, and the margin
  // is the log of the ratio of the best two, up to 3.
  Verdict Decide(const ModelSpace& space, const float* query) const;

  // Holds one centre per class, which is empty for a class without examples.
  std::vector<Signature> centres;
};

}  // namespace weft
