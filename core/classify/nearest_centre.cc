#include "core/classify/nearest_centre.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/classify/cluster.h"

namespace weft {
namespace {

constexpr int kFolds = 5;

// Finds the centres without the examples of `fold`. A `fold` of kFolds leaves out none.
absl::StatusOr<NearestCentre> CentresWithout(const Examples& examples, int fold,
                                             Progress& progress) {
  std::vector<std::vector<IndexEntry>> members(examples.classes());
  for (int i = 0; i < examples.size(); ++i) {
    if (i % kFolds != fold) members[examples.ClassOf(i)].push_back(examples.entries()[i]);
  }
  std::vector<absl::StatusOr<Signature>> found(members.size(), Signature());
  WEFT_RETURN_IF_ERROR(progress.ForEach("finding barycentres", members.size(), [&](std::size_t c) {
    if (!members[c].empty()) found[c] = CentreOf(examples.space(), members[c]);
  }));
  NearestCentre model;
  for (auto& centre : found) {
    WEFT_ASSIGN_OR_RETURN(model.centres.emplace_back(), std::move(centre));
  }
  return model;
}

}  // namespace

absl::StatusOr<NearestCentre> NearestCentre::Train(const Examples& examples,
                                                   std::span<const int> held_out,
                                                   std::vector<Verdict>& verdicts,
                                                   Progress& progress) {
  std::vector<NearestCentre> models;
  for (int fold = 0; fold <= kFolds; ++fold) {
    WEFT_ASSIGN_OR_RETURN(models.emplace_back(), CentresWithout(examples, fold, progress));
  }
  for (const int example : held_out)
    verdicts.push_back(models[example % kFolds].Decide(examples.space(), examples.row(example)));
  return models.back();
}

// A class without examples scores almost 0, so that a ratio to its score is still defined.
constexpr double kEmptyClassScore = 1e-30;

// This keeps the score finite when the query is itself a centre.
constexpr double kDivergenceFloor = 1e-9;

// The margin is capped, so that one very clear case cannot dominate the calibration.
constexpr double kMaxMargin = 3.0;

Verdict NearestCentre::Decide(const ModelSpace& space, const float* query) const {
  Verdict verdict;
  for (const Signature& centre : centres)
    verdict.scores.push_back(centre.empty()
                                 ? kEmptyClassScore
                                 : 1 / (space.Divergence(query, centre.data()) + kDivergenceFloor));
  const double total = std::reduce(verdict.scores.begin(), verdict.scores.end());
  for (double& score : verdict.scores) score /= total;
  verdict.winner =
      static_cast<int>(std::ranges::max_element(verdict.scores) - verdict.scores.begin());
  std::vector<double> ranked = verdict.scores;
  std::ranges::sort(ranked, std::greater());
  verdict.margin = std::min(std::log(ranked[0] / ranked[1]), kMaxMargin);
  return verdict;
}

}  // namespace weft
