// Spreads a query's relevance along the graph of nearest neighbours (Zhou et al., 2004).
#pragma once

#include <span>
#include <vector>

#include "core/signature/model_space.h"

namespace weft {

// Joins each of `rows` to its ten nearest, and returns f = (I - 0.95 S)^-1 `sources`, with S the
// graph's symmetrically normalised weights. docs/models.md has the formulas.
std::vector<double> Diffuse(const ModelSpace& space, std::span<const float* const> rows,
                            std::span<const double> sources);

}  // namespace weft
