#include "core/classify/classifier.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "base/remedy.h"

namespace weft {
namespace {

// Leave-one-out picks k from these. 2 is missing because it always votes as 1 does.
constexpr std::array kChoicesOfK{1, 3, 4, 5, 7, 10, 15, 20};
// At least this many neighbours are fetched, so that margins can see a rival class.
constexpr int kNeighbours = 32;
// Up to this many examples, every one is held out in turn.
constexpr int kMostHeldOut = 3000;
// A prediction lists up to this many supporting examples, or k if that is more.
constexpr int kSupportSize = 5;

using Neighbours = std::span<const Neighbour>;

// The margin of a vote counts this many of the nearest neighbours.
constexpr int kMarginDepth = 10;

// The thesis's rule: the i-th of k neighbours has k - i + 1 votes. A tie goes to the nearer class.
Verdict Vote(const Examples& examples, Neighbours neighbours, int k) {
  k = std::min(k, static_cast<int>(neighbours.size()));
  std::vector<int> votes(examples.classes());
  const auto class_at = [&](int rank) { return examples.ClassOf(*neighbours[rank].entry.item); };
  for (int rank = 0; rank < k; ++rank) votes[class_at(rank)] += k - rank;
  Verdict verdict{.winner = class_at(0)};
  for (int rank = 1; rank < k; ++rank) {
    if (votes[class_at(rank)] > votes[verdict.winner]) verdict.winner = class_at(rank);
  }
  for (const int count : votes) verdict.scores.push_back(2.0 * count / (k * (k + 1)));
  // The margin is taken over a fixed depth, since at k = 1 the vote says nothing about how sure it
  // is.
  const int depth = std::min(kMarginDepth, static_cast<int>(neighbours.size()));
  for (int rank = 0; rank < depth; ++rank) {
    verdict.margin +=
        (class_at(rank) == verdict.winner ? 2.0 : -2.0) * (depth - rank) / (depth * (depth + 1));
  }
  return verdict;
}

// This keeps the ratio of two divergences finite when an example is a copy of the query.
constexpr double kDivergenceFloor = 1e-9;

// The log ratio is capped, so that one near copy cannot dominate the calibration.
constexpr double kMaxMargin = 3.0;

// Pairs the verdict's margin with the log of how much nearer the winner's nearest example is than
// any other class's.
Margins MarginsOf(const Examples& examples, const Verdict& verdict, Neighbours neighbours) {
  neighbours = neighbours.first(std::min<std::size_t>(neighbours.size(), kNeighbours));
  const auto nearest = [&](bool of_winner) {
    const auto found = std::ranges::find_if(neighbours, [&](const Neighbour& neighbour) {
      return (neighbour.entry.item->label == examples.labels()[verdict.winner]) == of_winner;
    });
    return (found == neighbours.end() ? neighbours.back() : *found).divergence + kDivergenceFloor;
  };
  return {verdict.margin,
          std::clamp(std::log(nearest(false) / nearest(true)), -kMaxMargin, kMaxMargin)};
}

absl::StatusOr<std::vector<std::vector<Neighbour>>> LeaveOneOut(const Examples& examples,
                                                                std::span<const int> held_out,
                                                                int k, Progress& progress) {
  std::vector<std::vector<Neighbour>> all(held_out.size());
  WEFT_RETURN_IF_ERROR(progress.ForEach("leaving one out", held_out.size(), [&](std::size_t i) {
    const IndexEntry& self = examples.entries()[held_out[i]];
    all[i] = examples.Nearest(self.row, std::max(k, kNeighbours) + 1);
    std::erase_if(all[i],
                  [&](const Neighbour& neighbour) { return neighbour.entry.item == self.item; });
  }));
  return all;
}

int BestK(const Examples& examples, std::span<const int> held_out,
          const std::vector<std::vector<Neighbour>>& neighbours) {
  const auto right = [&](int k) {
    int count = 0;
    for (std::size_t i = 0; i < held_out.size(); ++i) {
      count += Vote(examples, neighbours[i], k).winner == examples.ClassOf(held_out[i]) ? 1 : 0;
    }
    return count;
  };
  return *std::ranges::max_element(kChoicesOfK, {}, right);
}

// Returns a divergence well beyond that within which 95 % of examples have another example. Exact
// copies are passed over.
double UnknownBeyond(const ModelSpace& space, const std::vector<std::vector<Neighbour>>& all) {
  std::vector<double> gaps;
  for (const std::vector<Neighbour>& neighbours : all) {
    const auto distinct =
        std::ranges::find_if(neighbours, [](const Neighbour& n) { return n.divergence > 0; });
    if (distinct != neighbours.end()) gaps.push_back(distinct->divergence);
  }
  if (gaps.empty()) return std::numeric_limits<double>::max();
  std::ranges::sort(gaps);
  // A query is unknown when it is this many times the usual distance away.
  constexpr double kDistanceFactor = 1.5;
  // A Jeffrey divergence grows as the square of a distance, so its factor is squared.
  return (space.measure() == Measure::kJeffrey ? kDistanceFactor * kDistanceFactor
                                               : kDistanceFactor) *
         gaps[gaps.size() * 95 / 100];
}

}  // namespace

absl::StatusOr<Classifier> Classifier::Train(const Examples& examples,
                                             const ClassifierOptions& options, Progress& progress) {
  if (options.k < 0 || options.k > ClassifierOptions::kMaxK) {
    return InvalidArgument("k is {}, and must be from 1 to {}", options.k,
                           ClassifierOptions::kMaxK);
  }
  if (examples.classes() < 2) {
    return Advise(
        FailedPrecondition("classifying needs items of at least two labels, and there are {}",
                           examples.classes()),
        remedy::kLabelItems);
  }
  Classifier classifier{.method = options.method, .k = options.k};
  SvmTraining training;
  if (options.method == ClassifierMethod::kSvm) {
    WEFT_ASSIGN_OR_RETURN(training, TrainSvm(examples, options.kernel, progress));
    classifier.svm = std::move(training.model);
  } else {
    Random random(0);
    constexpr int kComparisonBudget = 100'000'000;
    constexpr int kFewestSampled = 300;
    constexpr int kMostSampled = 1000;
    // Each held-out example costs a search, so a large collection holds out fewer.
    training.held_out = examples.Draw(
        examples.size() <= kMostHeldOut
            ? kMostHeldOut
            : std::clamp(kComparisonBudget / examples.size(), kFewestSampled, kMostSampled),
        random);
  }
  const std::vector<int>& held_out = training.held_out;
  WEFT_ASSIGN_OR_RETURN(const auto neighbours,
                        LeaveOneOut(examples, held_out, options.k, progress));
  if (options.method == ClassifierMethod::kBarycentre) {
    WEFT_ASSIGN_OR_RETURN(classifier.barycentres,
                          NearestCentre::Train(examples, held_out, training.verdicts, progress));
  }
  if (options.method == ClassifierMethod::kKnn) {
    if (options.k == 0) classifier.k = BestK(examples, held_out, neighbours);
    for (const auto& near : neighbours)
      training.verdicts.push_back(Vote(examples, near, classifier.k));
  }

  const auto members = examples.Members();
  std::vector<HeldOutResult> results;
  for (std::size_t i = 0; i < held_out.size(); ++i) {
    const int truth = examples.ClassOf(held_out[i]);
    // The only example of a class can only be wrong without itself, which says nothing of new
    // images.
    if (members[truth].size() == 1) continue;
    results.push_back({.margins = MarginsOf(examples, training.verdicts[i], neighbours[i]),
                       .right = training.verdicts[i].winner == truth});
  }
  classifier.calibration = ConfidenceCurve::Fit(results);
  classifier.held_out_accuracy =
      static_cast<double>(std::ranges::count_if(results, &HeldOutResult::right)) /
      std::max(1.0, static_cast<double>(results.size()));
  classifier.unknown_beyond = UnknownBeyond(examples.space(), neighbours);
  return classifier;
}

Prediction Classifier::Predict(const Examples& examples, const float* query) const {
  const std::vector<Neighbour> neighbours = examples.Nearest(query, std::max(k, kNeighbours));
  Verdict verdict = method == ClassifierMethod::kKnn ? Vote(examples, neighbours, k)
                    : method == ClassifierMethod::kSvm
                        ? svm.Decide(examples, query)
                        : barycentres.Decide(examples.space(), query);
  Prediction prediction{
      .label = verdict.winner,
      .confidence = calibration.Confidence(MarginsOf(examples, verdict, neighbours)),
      .unknown = neighbours.front().divergence > unknown_beyond,
      .scores = std::move(verdict.scores)};
  for (const Neighbour& neighbour : neighbours) {
    if (std::ssize(prediction.support) == std::max(k, kSupportSize)) break;
    if (examples.ClassOf(*neighbour.entry.item) == prediction.label)
      prediction.support.push_back(neighbour);
  }
  return prediction;
}

}  // namespace weft
