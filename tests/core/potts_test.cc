#include "core/segment/potts.h"

#include "tests/support/fixtures.h"

namespace weft::test {
namespace {

PottsProblem RandomProblem(cv::Size size, int classes, int seed) {
  cv::RNG random(seed + 1);
  PottsProblem problem{.costs = CostMaps(classes), .smoothness = 0.2F, .contrast = cv::Mat3f(size)};
  for (cv::Mat1f& cost : problem.costs) random.fill(cost = cv::Mat1f(size), cv::RNG::UNIFORM, 0, 1);
  random.fill(problem.contrast, cv::RNG::UNIFORM, 0, 1);
  return problem;
}

double PottsEnergy(const PottsProblem& problem, const cv::Mat1b& labels) {
  double energy = 0;
  for (auto site = labels.begin(); site != labels.end(); ++site) {
    energy += problem.costs[*site](site.pos());
    for (const cv::Point step : {cv::Point(1, 0), {0, 1}, {1, 1}, {-1, 1}}) {
      const cv::Point other = site.pos() + step;
      if (!other.inside({{}, labels.size()}) || labels(other) == *site) continue;
      const cv::Vec3f gap = problem.contrast(site.pos()) - problem.contrast(other);
      energy += problem.smoothness / cv::norm(step) * (0.3 + (0.7 / (1 + gap.dot(gap))));
    }
  }
  return energy;
}

TEST(Potts, NoExpansionThatBruteForceFindsIsBetterThanTheResult) {
  for (int seed = 0; seed < 4; ++seed) {
    const PottsProblem problem = RandomProblem({3, 3}, 3, seed);
    cv::Mat1b labels = CheapestLabels(problem.costs);
    RunExpansions(problem, labels, 20);
    for (int move = 0; move < 3 << 9; ++move) {
      cv::Mat1b other = labels.clone();
      for (int site = 0; site < 9; ++site)
        other(site) = (move >> site & 1) != 0 ? move >> 9 : labels(site);
      ASSERT_GT(PottsEnergy(problem, other), PottsEnergy(problem, labels) - 1e-5) << seed;
    }
  }
}

TEST(Potts, CutsBeatIcmWhichBeatsNoSmoothingAndFixedSitesStay) {
  PottsProblem problem = RandomProblem({30, 20}, 4, 0);
  problem.free = cv::Mat1b(20, 30, 1);
  problem.free.row(3) = 0;
  const cv::Mat1b start = CheapestLabels(problem.costs);
  cv::Mat1b icm = start.clone(), cuts = start.clone();
  RunIcm(problem, icm);
  RunExpansions(problem, cuts, 5);
  EXPECT_LT(PottsEnergy(problem, icm), PottsEnergy(problem, start));
  EXPECT_LT(PottsEnergy(problem, cuts), PottsEnergy(problem, icm));
  for (const cv::Mat1b& labels : {icm, cuts}) EXPECT_EQ(cv::norm(labels.row(3), start.row(3)), 0);
}

}  // namespace
}  // namespace weft::test
