// A stand-in for a model that is simple enough to index.
#pragma once

#include <vector>

#include "core/models/gaussian.h"

namespace weft {

// Between two near models, the weighted divergences of their Gaussians and the squared distance of
// their coordinates add up to about their own divergence, or to its square if that is geodesic.
struct Surrogate {
  struct Part {
    Gaussian gaussian;
    double weight = 1;
  };

  std::vector<Part> parts;
  std::vector<double> coordinates;
};

}  // namespace weft
