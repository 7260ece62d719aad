#include "core/evaluate/weights.h"

#include <algorithm>
#include <cmath>

#include <oneapi/tbb/parallel_for.h>

#include "core/signature/gaussian_space.h"

namespace weft {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// The descent takes this fixed number of steps.
constexpr int kSteps = 60;
// Each step compares all pairs of a batch, so its cost grows as the square of this.
constexpr int kBatch = 256;
// A batch is drawn from few classes, so that each example has classmates in it.
constexpr int kClassesPerBatch = 24;
// No feature is scaled up or down by more than this.
constexpr double kMostFactor = 16;

Gaussian Scaled(Gaussian gaussian, const VectorXd& factors, double ridge) {
  gaussian.covariance.diagonal().array() -= ridge;
  gaussian = gaussian.Mapped(factors.asDiagonal());
  gaussian.covariance.diagonal().array() += ridge;
  return gaussian;
}

// Holds one Gaussian of each example of a batch, as its embedded matrix P.
class Embeddings {
 public:
  Embeddings(const Examples& batch, const GaussianTerm& term, const VectorXd& factors, double ridge)
      : size_(term.dimension + 1),
        weight_(term.weight),
        ridge_(ridge),
        moments_(size_ * size_, batch.size()),
        inverses_(moments_.rows(), batch.size()) {
    const auto scaled = [&](int i) {
      return Scaled(GaussianOf(term, batch.row(i)), factors, ridge);
    };
    const VectorXd origin = scaled(0).mean;
    tbb::parallel_for(0, batch.size(), [&](int i) {
      const MatrixXd matrix = Embedded(scaled(i), origin);
      moments_.col(i) = matrix.reshaped();
      inverses_.col(i) = CovarianceRoots::Of(matrix).value().Precision().reshaped();
    });
  }

  MatrixXd Divergences() const {
    const MatrixXd traces = moments_.transpose() * inverses_;
    return weight_ * (((traces + traces.transpose()) / 2).array() - size_).max(0);
  }

  // Returns the gradient of a loss by the log of each factor, given its symmetric gradient by each
  // divergence.
  VectorXd Gradient(const MatrixXd& by_divergence) const {
    const MatrixXd pulls = inverses_ * by_divergence, pushes = moments_ * by_divergence;
    MatrixXd each(size_, moments_.cols());
    tbb::parallel_for(Eigen::Index{0}, moments_.cols(), [&](Eigen::Index i) {
      const auto square = [&](const MatrixXd& all) {
        return MatrixXd::Map(all.col(i).data(), size_, size_);
      };
      const MatrixXd by_moments =
          square(pulls) - (square(inverses_) * square(pushes) * square(inverses_));
      // A factor scales its row and its column of P, but not the ridge.
      each.col(i) = by_moments.cwiseProduct(square(moments_)).rowwise().sum() -
                    (ridge_ * by_moments.diagonal());
    });
    return 2 * weight_ * each.rowwise().sum().head(size_ - 1);
  }

 private:
  int size_;
  double weight_, ridge_;
  MatrixXd moments_, inverses_;
};

// The loss for a classmate is r / (r + n), with r the soft count of the strangers ahead of it and n
// the size of the class. Like ANMRR, it gives up on what is far behind.
MatrixXd LossGradient(const Examples& batch, const MatrixXd& divergences) {
  // This is the width, in log divergence, of the sigmoid that stands for "is ranked ahead".
  constexpr double kSoftness = 0.1;
  // These floors give a divergence of 0 a logarithm.
  constexpr double kRelativeFloor = 1e-3;
  constexpr double kAbsoluteFloor = 1e-12;
  // The sigmoid is flat long before this, and the exponential stays finite.
  constexpr int kMaxExponent = 50;
  const MatrixXd floored =
      divergences.array() + (kRelativeFloor * divergences.mean()) + kAbsoluteFloor;
  MatrixXd gradient = MatrixXd::Zero(batch.size(), batch.size());
  const std::vector<std::vector<int>> members = batch.Members();
  tbb::parallel_for(0, batch.size(), [&](int query) {
    const std::vector<int>& classmates = members[batch.ClassOf(query)];
    const auto size = static_cast<double>(classmates.size());
    const Eigen::ArrayXd logs = floored.col(query).array().log();
    for (const int classmate : classmates) {
      if (classmate == query) continue;
      Eigen::ArrayXd ahead =
          (1 + ((logs - logs[classmate]) / kSoftness).min(kMaxExponent).exp()).inverse();
      ahead(classmates) = 0;
      const VectorXd slope = ahead * (1 - ahead) / kSoftness / std::pow(ahead.sum() + size, 2);
      gradient.col(query) -= slope;
      gradient(classmate, query) += slope.sum();
    }
  });
  return (gradient + gradient.transpose()).cwiseQuotient(floored) / (2 * batch.size());
}

// Draws a batch from a few classes, so that each example has classmates in it.
Examples DrawBatch(const Examples& examples, Random& random) {
  std::vector<std::vector<int>> members = examples.Members();
  random.Shuffle(members);
  std::ranges::partition(members, [](const auto& of_class) { return of_class.size() > 1; });
  members.resize(std::min<std::size_t>(members.size(), kClassesPerBatch));
  std::vector<int> pool;
  for (const std::vector<int>& of_class : members)
    pool.insert(pool.end(), of_class.begin(), of_class.end());
  const Examples few = examples.Subset(pool);
  return few.Subset(few.Balanced(kBatch, random));
}

}  // namespace

absl::StatusOr<FeatureWeights> FeatureWeights::Learn(const Examples& examples, double ridge,
                                                     Random& random, Progress& progress) {
  const std::vector<GaussianTerm> terms = examples.space().GaussianTerms();
  Eigen::ArrayXd logs =
      Eigen::ArrayXd::Zero(static_cast<int>(terms.back().mean_at) + terms.back().dimension);
  Eigen::ArrayXd momentum = logs, squares = logs, gradient = logs;
  const auto part = [](auto& all, const GaussianTerm& term) {
    return all.segment(term.mean_at, term.dimension);
  };
  // This pulls each factor towards 1, the more so the fewer examples there are.
  constexpr double kWeightDecay = 0.05;
  // These are Adam's decay rates, with their complements, and its guard against dividing by 0.
  constexpr double kBeta1 = 0.8;
  constexpr double kOneMinusBeta1 = 0.2;
  constexpr double kBeta2 = 0.95;
  constexpr double kOneMinusBeta2 = 0.05;
  constexpr double kEpsilon = 1e-7;
  progress.Begin("learning", kSteps);
  for (int step = 1; step <= kSteps && progress.Advance(); ++step) {
    const Examples batch = DrawBatch(examples, random);
    std::vector<Embeddings> embeddings;
    MatrixXd divergences = MatrixXd::Zero(batch.size(), batch.size());
    for (const GaussianTerm& term : terms)
      divergences +=
          embeddings.emplace_back(batch, term, part(logs, term).exp(), ridge).Divergences();
    const MatrixXd by_divergence = LossGradient(batch, divergences);
    for (std::size_t t = 0; t < terms.size(); ++t)
      part(gradient, terms[t]) = embeddings[t].Gradient(by_divergence);
    // A few examples should not move the defaults far.
    gradient += kWeightDecay * logs / examples.size();
    // Adam (Kingma and Ba, 2015), with a step that shrinks at the end.
    momentum += kOneMinusBeta1 * (gradient - momentum);
    squares += kOneMinusBeta2 * (gradient.square() - squares);
    const double rate = 0.1 * std::min(1.0, 0.1 + (2.5 * (kSteps - step) / kSteps));
    logs -= rate * momentum / (1 - std::pow(kBeta1, step)) /
            ((squares / (1 - std::pow(kBeta2, step))).sqrt() + kEpsilon);
    logs = logs.min(std::log(kMostFactor)).max(-std::log(kMostFactor));
  }
  WEFT_RETURN_IF_ERROR(progress.status());
  FeatureWeights weights;
  weights.ridge_ = ridge;
  // The factors are rounded, so that what is scored is what is printed.
  for (const double log : logs) weights.factors_.push_back(std::round(100 * std::exp(log)) / 100);
  return weights;
}

absl::StatusOr<Signature> FeatureWeights::Apply(const ModelSpace& space, const float* row) const {
  std::vector<float> parameters(space.parameter_count());
  for (const GaussianTerm& term : space.GaussianTerms()) {
    const Gaussian scaled = Scaled(GaussianOf(term, row),
                                   VectorXd::Map(&factors_[term.mean_at], term.dimension), ridge_);
    Eigen::VectorXf::Map(&parameters[term.mean_at], term.dimension) = scaled.mean.cast<float>();
    PackSymmetric(scaled.covariance, &parameters[term.covariance_at]);
  }
  return space.FromParameters(parameters);
}

}  // namespace weft
