#include "core/classify/svm.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

#include <libsvm/svm.h>
#include <Eigen/Core>

#include "base/mutex.h"

namespace weft {
namespace {

constexpr int kFolds = 5;
// Cross-validation tries each cost with each width, and the earlier one wins a tie.
constexpr std::array kCosts{100.0, 10.0, 1000.0};
// The widths are multiples of the median divergence, so they suit any signature's scale.
constexpr std::array kWidths{1.0, 4.0, 0.25};

double KernelOf(SvmKernel kernel, double divergence, double width) {
  const double ratio = divergence / width;
  if (kernel == SvmKernel::kCauchy) return 1 / (1 + (4 * ratio));
  return std::exp(kernel == SvmKernel::kRoot ? -std::sqrt(ratio) : -ratio * ratio / 2);
}

// The margin is capped, so that one very clear case cannot dominate the calibration.
constexpr int kMaxMargin = 3;

// Counts the contests that one item wins and loses.
class Tally {
 public:
  explicit Tally(int classes)
      : wins_(classes), least_(classes, std::numeric_limits<float>::infinity()) {}

  void Add(int first, int second, double decision) {
    ++wins_[decision > 0 ? first : second];
    least_[first] = std::min(least_[first], static_cast<float>(decision));
    least_[second] = std::min(least_[second], static_cast<float>(-decision));
  }

  Verdict Result() const {
    Verdict verdict;
    for (int c = 0; c < std::ssize(wins_); ++c) {
      verdict.scores.push_back(wins_[c] / (static_cast<double>(wins_.size()) - 1));
      if (std::tie(wins_[c], least_[c]) > std::tie(wins_[verdict.winner], least_[verdict.winner]))
        verdict.winner = c;
    }
    verdict.margin = std::clamp<double>(least_[verdict.winner], -kMaxMargin, kMaxMargin);
    return verdict;
  }

 private:
  std::vector<int> wins_;
  std::vector<float> least_;
};

// Holds the examples of two classes, with their kernel in LIBSVM's precomputed form.
class Contest {
 public:
  Contest(int first, int second, const std::vector<std::vector<int>>& members,
          const Eigen::MatrixXf& kernel)
      : first_(first), second_(second), split_(members[first].size()), examples_(members[first]) {
    examples_.insert(examples_.end(), members[second].begin(), members[second].end());
    nodes_.reserve(examples_.size() * (examples_.size() + 2));
    for (std::size_t row = 0; row < examples_.size(); ++row) {
      int index = 0;
      nodes_.push_back({.index = index, .value = static_cast<double>(row + 1)});
      for (const int other : examples_)
        nodes_.push_back({.index = ++index, .value = kernel(other, examples_[row])});
      nodes_.push_back({.index = -1, .value = 0});
    }
  }

  // Trains on the examples that `trains` accepts. The machine's support holds positions in the
  // working set.
  template <typename Trains>
  SvmMachine Solve(double cost, Trains trains) {
    std::vector<svm_node*> rows;
    std::vector<double> sides;
    for (std::size_t row = 0; row < examples_.size(); ++row) {
      if (!trains(examples_[row])) continue;
      rows.push_back(&nodes_[row * (examples_.size() + 2)]);
      sides.push_back(row < split_ ? 1 : -1);
    }
    SvmMachine machine{.first = first_, .second = second_};
    if (sides.empty() || sides.front() == sides.back()) {
      machine.bias = sides.empty() ? 0 : sides.front();
      return machine;
    }
    const svm_problem problem{
        .l = static_cast<int>(rows.size()), .y = sides.data(), .x = rows.data()};
    // These are the size of LIBSVM's kernel cache, and its stopping tolerance.
    constexpr int kCacheMegabytes = 40;
    constexpr double kTolerance = 1e-2;
    const svm_parameter parameter{.svm_type = C_SVC,
                                  .kernel_type = PRECOMPUTED,
                                  .cache_size = kCacheMegabytes,
                                  .eps = kTolerance,
                                  .C = cost};
    // LIBSVM's first class is the first that it meets, and its model points into our nodes.
    svm_model* model = svm_train(&problem, &parameter);
    machine.bias = -model->rho[0];
    for (int i = 0; i < model->l; ++i) {
      machine.support.push_back(examples_[static_cast<int>(model->SV[i][0].value) - 1]);
      machine.coefficients.push_back(model->sv_coef[0][i]);
    }
    svm_free_and_destroy_model(&model);
    return machine;
  }

 private:
  int first_, second_;
  std::size_t split_;
  std::vector<int> examples_;
  std::vector<svm_node> nodes_;
};

// A subset of the examples that is small enough for all its divergences to be held in memory.
class WorkingSet {
 public:
  WorkingSet(const Examples& all, std::vector<int> chosen, SvmKernel kernel, Progress& progress)
      : chosen_(std::move(chosen)),
        examples_(all.Subset(chosen_)),
        members_(examples_.Members()),
        kernel_(kernel),
        progress_(progress) {
    for (int first = 0; first < examples_.classes(); ++first) {
      for (int second = first + 1; second < examples_.classes(); ++second)
        pairs_.emplace_back(first, second);
    }
  }

  absl::Status Measure() {
    divergences_.setZero(examples_.size(), examples_.size());
    return progress_.ForEach("comparing examples", examples_.size(), [&](int a) {
      for (int b = 0; b < a; ++b)
        divergences_(a, b) = divergences_(b, a) = static_cast<float>(examples_.Divergence(a, b));
    });
  }

  // Fills in the model's width and cost, and the held-out verdicts under them.
  absl::Status CrossValidate(SvmTraining& training) const {
    std::vector<int> fold(examples_.size());
    Random random(0);
    int dealt = 0;
    for (std::vector<int> of_class : members_) {
      random.Shuffle(of_class);
      for (const int example : of_class) fold[example] = dealt++ % kFolds;
    }
    // A later choice must get more than one extra example right in this many.
    constexpr int kExamplesPerGain = 250;
    const double median = MedianDivergence();
    int most_right = -1;
    training.held_out = chosen_;
    for (const double scale : kWidths) {
      WEFT_ASSIGN_OR_RETURN(const auto tallies, HoldOut(KernelMatrix(scale * median), fold));
      for (std::size_t c = 0; c < kCosts.size(); ++c) {
        std::vector<Verdict> verdicts;
        int right = 0;
        for (int i = 0; i < examples_.size(); ++i)
          right +=
              verdicts.emplace_back(tallies[c][i].Result()).winner == examples_.ClassOf(i) ? 1 : 0;
        // A gain of a few items is noise, and the earlier choices are the better ones in general.
        if (most_right >= 0 && right <= most_right + (examples_.size() / kExamplesPerGain))
          continue;
        most_right = right;
        training.verdicts = std::move(verdicts);
        training.model = {.kernel = kernel_, .width = scale * median, .cost = kCosts[c]};
      }
    }
    return absl::OkStatus();
  }

  // Fills in the model's machines.
  absl::Status Train(SvmModel& model) const {
    const Eigen::MatrixXf kernel = KernelMatrix(model.width);
    model.machines.assign(pairs_.size(), {});
    WEFT_RETURN_IF_ERROR(progress_.ForEach("training", pairs_.size(), [&](std::size_t p) {
      model.machines[p] =
          Contest(pairs_[p].first, pairs_[p].second, members_, kernel).Solve(model.cost, [](int) {
            return true;
          });
    }));
    std::vector<int> place(chosen_.size(), -1);
    model.support.clear();
    for (SvmMachine& machine : model.machines) {
      for (int& example : machine.support) {
        if (place[example] < 0) {
          place[example] = static_cast<int>(model.support.size());
          model.support.push_back(chosen_[example]);
        }
        example = place[example];
      }
    }
    return absl::OkStatus();
  }

 private:
  double MedianDivergence() const {
    std::vector<float> positive;
    std::ranges::copy_if(divergences_.reshaped(), std::back_inserter(positive),
                         [](float value) { return value > 0; });
    if (positive.empty()) return 1;
    const auto middle = positive.begin() + (std::ssize(positive) / 2);
    std::ranges::nth_element(positive, middle);
    return *middle;
  }

  Eigen::MatrixXf KernelMatrix(double width) const {
    return divergences_.unaryExpr(
        [&](float divergence) { return static_cast<float>(KernelOf(kernel_, divergence, width)); });
  }

  // Returns, for each cost, every example's contests under machines that were trained without its
  // fold.
  absl::StatusOr<std::vector<std::vector<Tally>>> HoldOut(const Eigen::MatrixXf& kernel,
                                                          const std::vector<int>& fold) const {
    std::vector tallies(kCosts.size(), std::vector(examples_.size(), Tally(examples_.classes())));
    Mutex mutex;  // It guards `tallies`.
    WEFT_RETURN_IF_ERROR(progress_.ForEach("cross-validating", pairs_.size(), [&](std::size_t p) {
      Contest contest(pairs_[p].first, pairs_[p].second, members_, kernel);
      Eigen::MatrixXf decisions(examples_.size(), kFolds);
      for (std::size_t c = 0; c < kCosts.size() && progress_.Advance(0); ++c) {
        for (int out = 0; out < kFolds; ++out) {
          const SvmMachine machine =
              contest.Solve(kCosts[c], [&](int example) { return fold[example] != out; });
          decisions.col(out).setConstant(static_cast<float>(machine.bias));
          for (std::size_t s = 0; s < machine.support.size(); ++s) {
            decisions.col(out) +=
                static_cast<float>(machine.coefficients[s]) * kernel.col(machine.support[s]);
          }
        }
        const MutexLock lock(mutex);
        for (int i = 0; i < examples_.size(); ++i)
          tallies[c][i].Add(pairs_[p].first, pairs_[p].second, decisions(i, fold[i]));
      }
    }));
    return tallies;
  }

  std::vector<int> chosen_;
  Examples examples_;
  std::vector<std::vector<int>> members_;
  SvmKernel kernel_;
  Progress& progress_;
  std::vector<std::pair<int, int>> pairs_;
  Eigen::MatrixXf divergences_;
};

// Returns up to `count` examples that support the model or that it gets wrong or nearly so,
// balanced over the classes.
absl::StatusOr<std::vector<int>> HardExamples(const Examples& examples, const SvmModel& model,
                                              int count, Random& random, Progress& progress) {
  // Only this many examples are tested for each place in the working set, to bound the time.
  constexpr int kTriedPerPlace = 8;
  // A right answer still counts as hard below this, which is half of the SVM's margin of 1.
  constexpr double kClearMargin = 0.5;
  const std::vector<int> tried = examples.Draw(kTriedPerPlace * count, random);
  std::vector<char> hard(examples.size());
  WEFT_RETURN_IF_ERROR(progress.ForEach("finding hard examples", tried.size(), [&](std::size_t i) {
    const Verdict verdict = model.Decide(examples, examples.row(tried[i]));
    hard[tried[i]] = static_cast<char>(verdict.winner != examples.ClassOf(tried[i]) ||
                                       verdict.margin < kClearMargin);
  }));
  for (const int example : model.support) hard[example] = 1;
  std::vector<int> candidates;
  for (int example = 0; example < examples.size(); ++example) {
    if (hard[example] != 0) candidates.push_back(example);
  }
  std::vector<int> chosen = examples.Subset(candidates).Balanced(count, random);
  for (int& index : chosen) index = candidates[index];
  return chosen;
}

}  // namespace

Verdict SvmModel::Decide(const Examples& examples, const float* query) const {
  std::vector<double> similarity(support.size());
  std::ranges::transform(support, similarity.begin(), [&](int example) {
    return KernelOf(kernel, examples.space().Divergence(query, examples.row(example)), width);
  });
  Tally tally(examples.classes());
  for (const SvmMachine& machine : machines) {
    double decision = machine.bias;
    for (std::size_t s = 0; s < machine.support.size(); ++s)
      decision += machine.coefficients[s] * similarity[machine.support[s]];
    tally.Add(machine.first, machine.second, decision);
  }
  return tally.Result();
}

absl::StatusOr<SvmTraining> TrainSvm(const Examples& examples, SvmKernel kernel, Progress& progress,
                                     int working_set) {
  if (examples.classes() > kSvmMaxClasses) {
    return FailedPrecondition("the SVM takes up to {} labels, and there are {}; use knn",
                              kSvmMaxClasses, examples.classes());
  }
  static std::once_flag silenced;
  std::call_once(silenced, [] { svm_set_print_string_function([](const char*) {}); });

  // The working set is exchanged for harder examples this many times.
  constexpr int kTrades = 2;
  Random random(0);
  SvmTraining training;
  std::vector<int> chosen = examples.Balanced(working_set, random);
  for (int trades = 0;; ++trades) {
    WorkingSet set(examples, chosen, kernel, progress);
    WEFT_RETURN_IF_ERROR(set.Measure());
    if (trades == 0) WEFT_RETURN_IF_ERROR(set.CrossValidate(training));
    WEFT_RETURN_IF_ERROR(set.Train(training.model));
    if (examples.size() <= working_set || trades == kTrades) return training;
    WEFT_ASSIGN_OR_RETURN(chosen,
                          HardExamples(examples, training.model, working_set, random, progress));
  }
}

}  // namespace weft
