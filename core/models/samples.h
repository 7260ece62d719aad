// Points to fit a model to, and the standard normal points that samplers start from.
#pragma once

#include <vector>

#include <Eigen/Core>

#include "core/models/moments.h"
#include "core/random.h"
#include "core/simd/planes.h"

namespace weft {

struct Samples {
  simd::Planes points;   // One row a coordinate.
  simd::Planes weights;  // One row. Empty when all are 1.

  int dimension() const { return points.rows(); }
  int count() const { return points.columns(); }
  const float* weight_row() const { return weights.empty() ? nullptr : weights[0]; }
};

// One point a column.
simd::Planes ToPlanes(const Eigen::MatrixXd& points);

Moments MomentsOf(const simd::Planes& points, const float* weights);

Eigen::MatrixXd RandomNormals(int dimension, int count, Random& random);

// Points and weights for integrating against the standard normal density.
struct NormalRule {
  Eigen::MatrixXd points;   // One a column.
  Eigen::VectorXd weights;  // They sum to 1.
};

// The same points on every call, spread more evenly than random ones and farther into the tails.
// Exact for every polynomial of degree 3. `count` is even, and over twice the dimension.
NormalRule FixedNormals(int dimension, int count);

// The cluster of each sample, from 0 up to at most `clusters` - 1. It splits the cluster with the
// largest spread in two, again and again, so it needs no seed. Equal points are never parted.
std::vector<int> Quantise(const simd::Planes& points, int clusters);

}  // namespace weft
