// Barycentres of Gaussians under the Kullback-Leibler divergence.
#pragma once

#include <span>

#include "core/models/gaussian.h"
#include "core/models/side.h"

namespace weft {

// Returns the Gaussian at the centre of `models`, of which there must be at least one. The left and
// right centres have closed forms, and the symmetric one is found by iteration.
Gaussian Barycentre(std::span<const Gaussian> models, Side side);

// Applies `function` to the eigenvalues of a symmetric matrix.
Eigen::MatrixXd MatrixFunction(const Eigen::MatrixXd& symmetric, double (*function)(double));

}  // namespace weft
