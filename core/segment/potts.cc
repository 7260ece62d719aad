#include "core/segment/potts.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <opencv2/imgproc/detail/gcgraph.hpp>

namespace weft {
namespace {

const std::array<cv::Point, 8> kSteps{
    {{-1, 0}, {0, -1}, {-1, -1}, {1, -1}, {1, 0}, {0, 1}, {1, 1}, {-1, 1}}};

// A diagonal neighbour is sqrt(2) times as far away, so it weighs 1 / sqrt(2).
constexpr float kDiagonalWeight = 0.7071F;

// Across a strong edge only the fixed share of a weight is left. The two shares sum to 1.
constexpr float kFixedShare = 0.3F;

constexpr float kContrastShare = 0.7F;

// Calls `visit(neighbour, weight)` for each neighbour of `site` that lies in the grid.
template <typename Visit>
void ForEachNeighbour(const PottsProblem& problem, cv::Point site, Visit visit) {
  const cv::Rect grid({}, problem.costs[0].size());
  for (int i = 0; i < std::ssize(kSteps); ++i) {
    const cv::Point other = site + kSteps[i];
    if (!grid.contains(other)) continue;
    float weight = problem.smoothness * (i % 4 < 2 ? 1 : kDiagonalWeight);
    if (!problem.contrast.empty()) {
      const cv::Vec3f gap = problem.contrast(site) - problem.contrast(other);
      weight *= kFixedShare + (kContrastShare / (1 + gap.dot(gap)));
    }
    visit(other, weight);
  }
}

std::vector<cv::Point> FreeSites(const PottsProblem& problem) {
  std::vector<cv::Point> sites;
  cv::findNonZero(problem.free.empty() ? cv::Mat1b(problem.costs[0].size(), 1) : problem.free,
                  sites);
  return sites;
}

// The weights of a site's eight neighbours sum to at most 4 + 4 / sqrt(2), which this rounds up.
constexpr float kTotalNeighbourWeight = 6.83F;

// Offers `label` to all free sites by one minimum cut, and returns whether any site changed.
bool Expand(const PottsProblem& problem, const std::vector<cv::Point>& free, int label,
            cv::Mat1b& labels, cv::Mat1i& vertices) {
  // A site cannot take a label that costs it more than all its neighbours could save.
  const float hopeless = kTotalNeighbourWeight * problem.smoothness;
  std::vector<cv::Point> sites;
  for (const cv::Point site : free) {
    const bool open = labels(site) != label &&
                      problem.costs[label](site) - problem.costs[labels(site)](site) < hopeless;
    vertices(site) = open ? static_cast<int>(sites.size()) : -1;
    if (open) sites.push_back(site);
  }
  if (sites.empty()) return false;
  // A vertex on the source's side takes the label. Two spare ones give the graph the edge it needs.
  cv::detail::GCGraph<float> graph(sites.size() + 2, (8 * sites.size()) + 2);
  for (std::size_t i = 0; i < sites.size() + 2; ++i) graph.addVtx();
  graph.addEdges(static_cast<int>(sites.size()), static_cast<int>(sites.size()) + 1, 1, 1);
  for (const cv::Point site : sites) {
    const int vertex = vertices(site), own = labels(site);
    float to_keep = problem.costs[own](site), to_take = problem.costs[label](site);
    ForEachNeighbour(problem, site, [&](cv::Point other, float weight) {
      if (vertices(other) < 0) {
        to_keep += labels(other) == own ? 0 : weight;
        to_take += labels(other) == label ? 0 : weight;
        return;
      }
      // Two sites with different labels pay unless both take this one.
      const float half = labels(other) == own ? 0 : weight / 2;
      to_keep += half;
      if (vertices(other) < vertex)
        graph.addEdges(vertex, vertices(other), weight - half, weight - half);
    });
    graph.addTermWeights(vertex, to_keep, to_take);
  }
  graph.maxFlow();
  bool changed = false;
  for (const cv::Point site : sites) {
    if (!graph.inSourceSegment(vertices(site))) continue;
    labels(site) = label;
    changed = true;
  }
  return changed;
}

}  // namespace

cv::Mat1b CheapestLabels(const CostMaps& costs) {
  cv::Mat1b labels = cv::Mat1b::zeros(costs[0].size());
  cv::Mat least = costs[0].clone();
  for (int label = 1; label < std::ssize(costs); ++label) {
    labels.setTo(label, costs[label] < least);
    cv::min(least, static_cast<const cv::Mat&>(costs[label]), least);
  }
  return labels;
}

void RunIcm(const PottsProblem& problem, cv::Mat1b& labels) {
  constexpr int kMostSweeps = 30;
  const std::vector<cv::Point> sites = FreeSites(problem);
  std::vector<float> totals(problem.costs.size());
  bool changed = true;
  for (int sweep = 0; changed && sweep < kMostSweeps; ++sweep) {
    changed = false;
    for (const cv::Point site : sites) {
      std::ranges::transform(problem.costs, totals.begin(),
                             [site](const cv::Mat1f& cost) { return cost(site); });
      ForEachNeighbour(problem, site,
                       [&](cv::Point other, float weight) { totals[labels(other)] -= weight; });
      const auto best = std::ranges::min_element(totals);
      if (*best >= totals[labels(site)]) continue;
      labels(site) = best - totals.begin();
      changed = true;
    }
  }
}

void RunExpansions(const PottsProblem& problem, cv::Mat1b& labels, int rounds) {
  const std::vector<cv::Point> sites = FreeSites(problem);
  cv::Mat1i vertices(labels.size(), -1);
  bool changed = true;
  for (int round = 0; changed && round < rounds; ++round) {
    changed = false;
    for (int label = 0; label < std::ssize(problem.costs); ++label)
      changed |= Expand(problem, sites, label, labels, vertices);
  }
}

}  // namespace weft
