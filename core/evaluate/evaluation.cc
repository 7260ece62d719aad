#include "core/evaluate/evaluation.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "base/remedy.h"
#include "core/evaluate/split.h"
#include "core/evaluate/tabulated.h"

namespace weft {
namespace {

// These limits bound the memory of the confusion matrices, and the time of one request.
constexpr int kMaxClasses = 2000, kMaxRepeats = 1000;
// A sample of this many queries gives a rate a standard error of at most one point.
constexpr int kSampledQueries = 2500;
// Rounds and splits are averaged, so each can use a smaller sample.
constexpr int kQueriesPerRound = 1000;
constexpr int kTestsPerSplit = 1000;

class Evaluator {
 public:
  Evaluator(const Examples& examples, const EvaluationOptions& options, Progress& progress)
      : examples_(examples),
        options_(options),
        progress_(progress),
        groups_(GroupsBy(examples, options.group_by)) {}

  absl::StatusOr<Evaluation> Run() const {
    Evaluation result{.labels = examples_.labels(),
                      .groups = static_cast<int>(std::set(groups_.begin(), groups_.end()).size()),
                      .query_counts = !options_.exclude_query && options_.group_by.empty()};
    for (const auto& members : examples_.Members())
      result.class_sizes.push_back(static_cast<int>(members.size()));
    Random random(options_.seed);
    const std::vector<int> queries = Sample(examples_, kSampledQueries, random);
    WEFT_ASSIGN_OR_RETURN(
        result.retrieval,
        ScoreRetrieval(examples_, queries, result.query_counts ? std::span<const int>() : groups_,
                       progress_));
    if (result.retrieval.queries == 0) return TooFewGroups();
    result.resample_size = std::min(options_.resample_size, std::ranges::min(result.class_sizes));
    if (options_.resample_rounds > 0 && result.resample_size > 1) {
      WEFT_ASSIGN_OR_RETURN(result.resampled_arr,
                            Resample(result.resample_size, result.query_counts));
    }
    if (options_.splits > 0) {
      WEFT_ASSIGN_OR_RETURN(result.classification, Classify());
    }
    return result;
  }

 private:
  // Returns all of `some`, or `count` of them if the collection is large.
  std::vector<int> Sample(const Examples& some, int count, Random& random) const {
    return some.Draw(examples_.size() <= TabulatedExamples::kMaxSize ? some.size() : count, random);
  }

  absl::Status TooFewGroups() const {
    if (options_.group_by.empty())
      return FailedPrecondition("no label has two items, so none can be held out");
    return Advise(
        FailedPrecondition("no label has items with two values of '{}', so none can be held out",
                           options_.group_by),
        remedy::kUngroup);
  }

  absl::StatusOr<Spread> Resample(int size, bool query_counts) const {
    Random random(options_.seed, 1);
    std::vector<double> rates;
    progress_.Begin("resampling", options_.resample_rounds);
    for (int round = 0; round < options_.resample_rounds; ++round, progress_.Advance()) {
      const std::vector<int> chosen = examples_.Balanced(size * examples_.classes(), random);
      const Examples subset = examples_.Subset(chosen);
      std::vector<int> groups(query_counts ? 0 : chosen.size());
      for (std::size_t i = 0; i < groups.size(); ++i) groups[i] = groups_[chosen[i]];
      Progress step = progress_.Within();
      WEFT_ASSIGN_OR_RETURN(
          const auto scores,
          ScoreRetrieval(subset, subset.Draw(kQueriesPerRound, random), groups, step));
      if (scores.queries > 0) rates.push_back(scores.arr);
    }
    return Spread::Of(rates);
  }

  absl::StatusOr<ClassificationScores> Classify() const {
    const int classes = examples_.classes();
    std::vector<std::vector<int>> matrices;
    Random random(options_.seed, 2);
    progress_.Begin("classifying", options_.splits);
    for (int round = 0; round < options_.splits; ++round, progress_.Advance()) {
      const Split split = SplitExamples(examples_, groups_, options_.train_fraction, random);
      if (split.test.empty()) return TooFewGroups();
      const Examples train = examples_.Subset(split.train), held_out = examples_.Subset(split.test);
      const Examples test = held_out.Subset(
          Sample(held_out, std::max(kSampledQueries / options_.splits, kTestsPerSplit), random));
      Progress step = progress_.Within();
      WEFT_ASSIGN_OR_RETURN(const Classifier classifier,
                            Classifier::Train(train, options_.classifier, step));
      std::vector<int> predicted(test.size());
      WEFT_RETURN_IF_ERROR(step.ForEach("testing", test.size(), [&](int i) {
        predicted[i] = classifier.Predict(train, test.row(i)).label;
      }));
      std::vector<int>& matrix = matrices.emplace_back(classes * classes);
      for (int i = 0; i < test.size(); ++i) ++matrix[(test.ClassOf(i) * classes) + predicted[i]];
    }
    return ClassificationScores::Of(matrices, classes);
  }

  const Examples& examples_;
  const EvaluationOptions& options_;
  Progress& progress_;
  std::vector<int> groups_;
};

}  // namespace

absl::Status EvaluationOptions::Validate() const {
  if (!(train_fraction > 0 && train_fraction < 1))
    return InvalidArgument("the training fraction is {}, and must be between 0 and 1",
                           train_fraction);
  if (splits < 0 || splits > kMaxRepeats || resample_rounds < 0 || resample_rounds > kMaxRepeats) {
    return InvalidArgument("splits and resampling rounds must each be from 0 to {}", kMaxRepeats);
  }
  if (resample_size < 2) return InvalidArgument("resampling needs at least 2 items a class");
  if (group_by == kLabelKey)
    return InvalidArgument("grouping by label would leave nothing to test on");
  return absl::OkStatus();
}

Spread Spread::Of(const std::vector<double>& values) {
  const auto count = static_cast<double>(values.size());
  Spread spread{.mean = values.empty() ? 0 : std::reduce(values.begin(), values.end()) / count};
  double squares = 0;
  for (const double value : values) squares += std::pow(value - spread.mean, 2);
  if (count > 1) spread.deviation = std::sqrt(squares / (count - 1));
  return spread;
}

ClassificationScores ClassificationScores::Of(const std::vector<std::vector<int>>& matrices,
                                              int classes) {
  ClassificationScores scores{.confusion = std::vector<int>(classes * classes)};
  std::vector<double> accuracies, kappas;
  std::vector<std::vector<double>> producers(classes), users(classes);
  for (const std::vector<int>& matrix : matrices) {
    std::ranges::transform(matrix, scores.confusion, scores.confusion.begin(), std::plus());
    const double total = std::reduce(matrix.begin(), matrix.end());
    double right = 0, chance = 0;
    for (int c = 0; c < classes; ++c) {
      double actual = 0, predicted = 0;
      for (int other = 0; other < classes; ++other) {
        actual += matrix[(c * classes) + other];
        predicted += matrix[(other * classes) + c];
      }
      const double hits = matrix[c * (classes + 1)];
      if (actual > 0) producers[c].push_back(hits / actual);
      if (predicted > 0) users[c].push_back(hits / predicted);
      right += hits;
      chance += actual * predicted / (total * total);
    }
    accuracies.push_back(right / total);
    if (chance < 1) kappas.push_back(((right / total) - chance) / (1 - chance));
  }
  scores.accuracy = Spread::Of(accuracies);
  scores.kappa = Spread::Of(kappas);
  std::ranges::transform(producers, std::back_inserter(scores.producers_accuracy), Spread::Of);
  std::ranges::transform(users, std::back_inserter(scores.users_accuracy), Spread::Of);
  return scores;
}

absl::StatusOr<Evaluation> Evaluate(const Examples& examples, const EvaluationOptions& options,
                                    Progress& progress) {
  WEFT_RETURN_IF_ERROR(options.Validate());
  if (examples.classes() < 2 || examples.classes() > kMaxClasses) {
    return FailedPrecondition(
        "evaluating needs items of 2 to {} labels, and there are {}; ingest one folder a class",
        kMaxClasses, examples.classes());
  }
  const auto has_key = [&](const IndexEntry& entry) {
    return FieldOf(*entry.item, options.group_by) != nullptr;
  };
  if (!options.group_by.empty() && std::ranges::none_of(examples.entries(), has_key)) {
    return InvalidArgument("no labelled item has the metadata key '{}' to group by",
                           options.group_by);
  }
  // A barycentre is a new model, which a table of the old ones cannot compare.
  if (examples.size() > TabulatedExamples::kMaxSize ||
      options.classifier.method == ClassifierMethod::kBarycentre)
    return Evaluator(examples, options, progress).Run();
  WEFT_ASSIGN_OR_RETURN(const auto table, TabulatedExamples::Of(examples, progress));
  return Evaluator(table->examples(), options, progress).Run();
}

}  // namespace weft
