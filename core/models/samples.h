// Points to fit a model to, and the standard normal points that samplers start from.
#pragma once

#include <vector>

#include <Eigen/Core>

#include "core/models/moments.h"
#include "core/random.h"
#include "core/simd/planes.h"

namespace weft {

struct Samples {
  simd::Planes points;   // Each row is a coordinate, and each column a sample.
  simd::Planes weights;  // This has one row, or is empty when all weights are 1.

  int dimension() const { return points.rows(); }
  int count() const { return points.columns(); }
  const float* weight_row() const { return weights.empty() ? nullptr : weights[0]; }
};

// Converts `points` to floats, keeping one point per column.
simd::Planes ToPlanes(const Eigen::MatrixXd& points);

// Returns the moments of the columns of `points`. Null `weights` are all 1.
Moments MomentsOf(const simd::Planes& points, const float* weights);

// Draws `count` standard normal points, one per column.
Eigen::MatrixXd RandomNormals(int dimension, int count, Random& random);

// Points and weights for integrating against the standard normal density.
struct NormalRule {
  Eigen::MatrixXd points;   // Each column is a point.
  Eigen::VectorXd weights;  // They sum to 1.
};

// Returns the same points on every call, spread more evenly than random ones and farther into the
// tails. The rule is exact for every polynomial of degree 3. `count` must be even, and over twice
// the dimension.
NormalRule FixedNormals(int dimension, int count);

// Returns the cluster of each sample, from 0 up to at most `clusters` - 1. It splits the cluster
// with the largest spread in two, again and again, so it needs no seed. Equal points are never
// parted.
std::vector<int> Quantise(const simd::Planes& points, int clusters);

}  // namespace weft
