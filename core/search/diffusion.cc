#include "core/search/diffusion.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include <Eigen/IterativeLinearSolvers>
#include <Eigen/SparseCore>

namespace weft {
namespace {

// Each node is joined to this many of its nearest.
constexpr int kNeighbours = 10;
// This share of a node's relevance comes from its neighbours. Being below 1, it keeps I - alpha S
// positive definite.
constexpr double kAlpha = 0.95;

using Edge = std::pair<float, int>;  // Holds a divergence, and the node at the other end.

// Returns the edges to the node's nearest neighbours, nearest first.
std::vector<Edge> NearestTo(int node, const simd::Planes& table) {
  std::vector<Edge> edges;
  edges.reserve(kNeighbours + 1);
  const float* divergences = table[node];
  for (int other = 0; other < table.columns(); ++other) {
    if (other == node || (edges.size() == kNeighbours && divergences[other] >= edges.back().first))
      continue;
    const Edge edge(divergences[other], other);
    edges.insert(std::ranges::upper_bound(edges, edge), edge);
    if (edges.size() > kNeighbours) edges.pop_back();
  }
  return edges;
}

}  // namespace

std::vector<double> Diffuse(const ModelSpace& space, std::span<const float* const> rows,
                            std::span<const double> sources) {
  const int size = static_cast<int>(rows.size());
  if (size < 2) return {sources.begin(), sources.end()};
  const simd::Planes table = space.Table(rows);
  // This avoids dividing by 0 for a node among its own copies, or one whose weights all vanish.
  constexpr double kFloor = 1e-12;
  std::vector<std::vector<Edge>> edges(size);
  std::vector<double> reach(size);
  for (int i = 0; i < size; ++i) {
    edges[i] = NearestTo(i, table);
    reach[i] = std::sqrt(std::max(double{edges[i].back().first}, kFloor));
  }
  std::vector<Eigen::Triplet<double>> entries;
  std::vector<double> degree(size, kFloor);
  for (int i = 0; i < size; ++i) {
    for (const auto& [divergence, j] : edges[i]) {
      const double half = std::exp(-2 * divergence / (reach[i] * reach[j])) / 2;
      entries.insert(entries.end(), {{i, j, half}, {j, i, half}});
      degree[i] += half;
      degree[j] += half;
    }
  }
  for (Eigen::Triplet<double>& entry : entries) {
    entry = {entry.row(), entry.col(),
             -kAlpha * entry.value() / std::sqrt(degree[entry.row()] * degree[entry.col()])};
  }
  for (int i = 0; i < size; ++i) entries.emplace_back(i, i, 1);
  Eigen::SparseMatrix<double, Eigen::RowMajor> system(size, size);
  system.setFromTriplets(entries.begin(), entries.end());
  Eigen::ConjugateGradient<decltype(system), Eigen::Lower | Eigen::Upper,
                           Eigen::IdentityPreconditioner>
      solver(system);
  // The divergences are floats, so a closer solution would add nothing.
  constexpr double kTolerance = 1e-7;
  const Eigen::VectorXd relevance =
      solver.setTolerance(kTolerance).solve(Eigen::VectorXd::Map(sources.data(), size));
  return {relevance.begin(), relevance.end()};
}

}  // namespace weft
