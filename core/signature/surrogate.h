// A simpler model that is indexed in place of the real one.
#pragma once

#include <vector>

#include "core/models/gaussian.h"

namespace weft {

// A surrogate is some weighted Gaussians and some Euclidean coordinates. Between two near models,
// the weighted divergences of their Gaussians and the squared distance of their coordinates add up
// to about their own divergence, or to its square if that is geodesic.
struct Surrogate {
  struct Part {
    Gaussian gaussian;
    double weight = 1;
  };

  std::vector<Part> parts;
  std::vector<double> coordinates;
};

}  // namespace weft
