// The model at the centre of several.
#pragma once

#include <span>

#include "core/models/gaussian.h"
#include "core/models/side.h"

namespace weft {

// There is at least one model.
Gaussian Barycentre(std::span<const Gaussian> models, Side side);

// Applies `function` to the eigenvalues of a symmetric matrix.
Eigen::MatrixXd MatrixFunction(const Eigen::MatrixXd& symmetric, double (*function)(double));

}  // namespace weft
