#include "core/models/samples.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include <boost/math/special_functions/erf.hpp>

#include "core/models/gaussian.h"

namespace weft {
namespace {

struct Cluster {
  std::vector<int> members;
  Eigen::MatrixXf centred;  // Each row is a member, less the mean.
  double spread = 0;
};

Cluster MakeCluster(const simd::Planes& points, std::vector<int> members) {
  Cluster cluster{.members = std::move(members)};
  cluster.centred.resize(std::ssize(cluster.members), points.rows());
  for (int d = 0; d < points.rows(); ++d) {
    auto column = cluster.centred.col(d);
    // One member is subtracted before the mean, so that equal points give exactly 0.
    const float first = points[d][cluster.members[0]];
    for (Eigen::Index i = 0; i < column.size(); ++i)
      column[i] = points[d][cluster.members[i]] - first;
    column.array() -= column.mean();
  }
  cluster.spread = cluster.centred.squaredNorm();
  return cluster;
}

// Cuts across the widest direction, and refines the cut by 2-means. The result is positive for the
// members of one half.
Eigen::VectorXf Bisect(const Eigen::MatrixXf& centred) {
  // The split only starts a fit or a quantiser, so a few steps of each iteration are enough.
  constexpr int kPowerSteps = 6;
  constexpr int kTwoMeansSteps = 4;
  Eigen::Index farthest = 0;
  centred.rowwise().squaredNorm().maxCoeff(&farthest);
  Eigen::VectorXf side = centred * centred.row(farthest).transpose().normalized();
  for (int step = 0; step < kPowerSteps; ++step)
    side = centred * (centred.transpose() * side).normalized();
  const auto count = static_cast<float>(centred.rows());
  for (int step = 0; step < kTwoMeansSteps; ++step) {
    const Eigen::VectorXf chosen = (side.array() > 0).cast<float>();
    const float size = chosen.sum();
    if (size == 0 || size == count) break;
    const Eigen::VectorXf sum = centred.transpose() * chosen, a = sum / size,
                          b = -sum / (count - size);
    side = (centred * (a - b)).array() - ((a.squaredNorm() - b.squaredNorm()) / 2);
  }
  return side;
}

}  // namespace

simd::Planes ToPlanes(const Eigen::MatrixXd& points) {
  simd::Planes planes(static_cast<int>(points.rows()), static_cast<int>(points.cols()));
  for (int d = 0; d < planes.rows(); ++d)
    Eigen::RowVectorXf::Map(planes[d], points.cols()) = points.row(d).cast<float>();
  return planes;
}

Moments MomentsOf(const simd::Planes& points, const float* weights) {
  MomentAccumulator accumulator(points.rows());
  accumulator.Add(points.RowPointers(), points.columns(), weights);
  return accumulator.Finish();
}

Eigen::MatrixXd RandomNormals(int dimension, int count, Random& random) {
  Eigen::MatrixXd normals(dimension, count);
  for (double& value : normals.reshaped()) value = random.Normal();
  return normals;
}

NormalRule FixedNormals(int dimension, int count) {
  // An additive recurrence in the powers of the root of x^(d + 1) = x + 1 covers a cube of few
  // dimensions evenly. In many, its first points line up, and a Latin hypercube does better.
  constexpr int kMaxLatticeDimension = 3;
  constexpr double kRoot = 1.2207440846057595;  // This is the root for d = 3.
  const int half = count / 2;
  Eigen::MatrixXd normals(dimension, count);
  Random random(0);
  std::vector<int> strata(half);
  std::iota(strata.begin(), strata.end(), 0);
  for (int d = 0; d < dimension; ++d) {
    random.Shuffle(strata);
    for (int i = 0; i < half; ++i) {
      const double lattice = std::fmod(0.5 + ((i + 1) * std::pow(kRoot, -d - 1)), 1.0);
      const double uniform = dimension <= kMaxLatticeDimension ? lattice : (strata[i] + 0.5) / half;
      normals(d, i) = std::numbers::sqrt2 * boost::math::erf_inv((2 * uniform) - 1);
      normals(d, half + i) = -normals(d, i);
    }
  }
  // Log ratios are largest in the tails, so the points come from a wider normal, and weigh less
  // there.
  const double variance = 1 + (3.0 / dimension);
  Eigen::VectorXd weights = (normals.colwise().squaredNorm().array() * (1 - variance) / 2).exp();
  weights /= weights.sum();
  const Eigen::MatrixXd covariance = normals * weights.asDiagonal() * normals.transpose();
  return {.points = CovarianceRoots::Of(covariance).value().whiten * normals, .weights = weights};
}

std::vector<int> Quantise(const simd::Planes& points, int clusters) {
  std::vector<int> labels(points.columns());
  std::iota(labels.begin(), labels.end(), 0);
  std::vector<Cluster> found;
  found.push_back(MakeCluster(points, labels));
  while (std::cmp_less(found.size(), clusters)) {
    Cluster& widest = *std::ranges::max_element(found, {}, &Cluster::spread);
    if (widest.spread <= 0) break;
    const Eigen::VectorXf side = Bisect(widest.centred);
    std::vector<int> one, other;
    for (Eigen::Index i = 0; i < side.size(); ++i)
      (side[i] > 0 ? one : other).push_back(widest.members[i]);
    widest.spread = 0;
    if (one.empty() || other.empty()) continue;
    widest = MakeCluster(points, std::move(one));
    found.push_back(MakeCluster(points, std::move(other)));
  }
  for (std::size_t label = 0; label < found.size(); ++label) {
    for (const int member : found[label].members) labels[member] = static_cast<int>(label);
  }
  return labels;
}

}  // namespace weft
