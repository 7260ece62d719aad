#include "core/signature/subband_spaces.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include "core/signature/surrogate.h"

namespace weft {
namespace {

using Terms = GeneralisedGamma::Terms;

// Each term is held as two floats, since near 0 a divergence is a small difference of them.
constexpr int kTerms = 4;

GeneralisedGamma MarginalAt(const float* row) {
  const auto term = [row](int i) { return double{row[2 + i]} + row[2 + kTerms + i]; };
  return {row[0], row[1],
          Terms{.a = term(0), .b = term(1), .log_gamma = term(2), .mean_log = term(3)}};
}

}  // namespace

std::size_t MarginalSpace::row_size() const { return parameter_count() + (2 * kTerms); }

absl::Status MarginalSpace::Derive(float* row) const {
  constexpr int kMaxLogScale = 200;
  // The limits on the shape have some slack, since it was rounded to a float.
  constexpr double kSlackBelow = 0.99;
  constexpr double kSlackAbove = 1.01;
  if (std::abs(row[0]) > kMaxLogScale || row[1] < kSlackBelow * GeneralisedGamma::kLeastShape ||
      row[1] > kSlackAbove * GeneralisedGamma::kMostShape) {
    return InvalidArgument("a scale or a shape in the signature is out of range");
  }
  const Terms terms = GeneralisedGamma(marginal_, row[0], row[1]).terms();
  row += parameter_count();
  for (const double term : {terms.a, terms.b, terms.log_gamma, terms.mean_log}) {
    *row = static_cast<float>(term);
    row[kTerms] = static_cast<float>(term - *row);
    ++row;
  }
  return absl::OkStatus();
}

double MarginalSpace::Divergence(const float* a, const float* b) const {
  if (a[0] == b[0] && a[1] == b[1]) return 0;
  const GeneralisedGamma p = MarginalAt(a), q = MarginalAt(b);
  return weight_ * std::max(p.DivergenceTo(q) + q.DivergenceTo(p), 0.0);
}

// The coordinates are twice the root of each bin's probability, which has the same metric as J
// between near models.
void MarginalSpace::AddSurrogate(const float* row, Surrogate& surrogate) const {
  constexpr int kBins = 24;
  constexpr double kFirstLog = -4, kBinWidth = 0.5;
  const GeneralisedGamma model = MarginalAt(row);
  double below = 0;
  for (int bin = 0; bin < kBins; ++bin) {
    const double up_to =
        bin + 1 == kBins ? 1 : std::max(model.Cdf(kFirstLog + (bin * kBinWidth)), below);
    surrogate.coordinates.push_back(2 * std::sqrt(weight_ * (up_to - std::exchange(below, up_to))));
  }
}

absl::StatusOr<Signature> MarginalSpace::Barycentre(std::span<const float* const> rows,
                                                    Side side) const {
  std::vector<GeneralisedGamma> models;
  std::ranges::transform(rows, std::back_inserter(models), MarginalAt);
  return FromParameters(Pack(GeneralisedGamma::Barycentre(marginal_, models, side)));
}

EllipticalSpace::EllipticalSpace(Profile profile, int dimension) : dimension_(dimension) {
  // This is the b of Berkane, Oden and Bentler's metric, 2b tr(dL^2) + (b - 1/4) tr(dL)^2, at the
  // shapes that subbands usually have. A SIRV has the Gaussian's.
  constexpr double kPower = 0.5, kFreedom = 5;
  const double p = dimension;
  curvature_ =
      std::array{(p + (2 * kPower)) / (p + 2), (kFreedom + p) / (kFreedom + p + 2), 1.0}.at(
          static_cast<int>(profile)) /
      4;
}

std::vector<float> EllipticalSpace::Pack(const Elliptical& model) const {
  std::vector<float> parameters(parameter_count());
  *PackSymmetric(MatrixFunction(model.scatter, [](double x) { return std::log(x); }),
                 parameters.data()) = static_cast<float>(std::log(model.log_q_deviation));
  return parameters;
}

double EllipticalSpace::Divergence(const float* a, const float* b) const {
  double squares = 0, trace = 0;
  for (int length = dimension_; length > 0; a += length, b += length, --length) {
    const double diagonal = double{*a} - *b;
    trace += diagonal;
    squares += diagonal * diagonal;
    for (int i = 1; i < length; ++i) squares += 2 * (double{a[i]} - b[i]) * (double{a[i]} - b[i]);
  }
  return std::max((2 * curvature_ * squares) + ((curvature_ - 0.25) * trace * trace), 0.0) +
         (2 * std::pow(double{*a} - *b, 2));
}

void EllipticalSpace::AddSurrogate(const float* row, Surrogate& surrogate) const {
  const Eigen::MatrixXd log = UnpackSymmetric(row, dimension_);
  // Stretches the direction of the identity by as much as the term in the trace does.
  const double stretch = std::sqrt(1 + (dimension_ * (curvature_ - 0.25) / (2 * curvature_))) - 1;
  for (int j = 0; j < dimension_; ++j) {
    surrogate.coordinates.push_back(std::sqrt(2 * curvature_) *
                                    (log(j, j) + (stretch * log.trace() / dimension_)));
    for (int i = 0; i < j; ++i)
      surrogate.coordinates.push_back(2 * std::sqrt(curvature_) * log(i, j));
  }
  surrogate.coordinates.push_back(std::numbers::sqrt2 * row[TriangleSize(dimension_)]);
}

absl::StatusOr<Signature> EllipticalSpace::Barycentre(std::span<const float* const> rows,
                                                      Side /*side*/) const {
  Eigen::VectorXd sum = Eigen::VectorXd::Zero(static_cast<int>(parameter_count()));
  for (const float* row : rows)
    sum += Eigen::VectorXf::Map(row, sum.size()).cast<double>() / static_cast<double>(rows.size());
  return Signature(sum.begin(), sum.end());
}

ProductSpace::ProductSpace(std::vector<std::shared_ptr<const ModelSpace>> parts)
    : parts_(std::move(parts)), starts_{0} {
  for (const auto& part : parts_) starts_.front() += part->parameter_count();
  for (const auto& part : parts_) starts_.push_back(starts_.back() + part->row_size());
}

absl::Status ProductSpace::Derive(float* row) const {
  const float* parameters = row;
  for (std::size_t i = 0; i < parts_.size(); parameters += parts_[i++]->parameter_count()) {
    std::copy_n(parameters, parts_[i]->parameter_count(), row + starts_[i]);
    WEFT_RETURN_IF_ERROR(parts_[i]->Derive(row + starts_[i]));
  }
  return absl::OkStatus();
}

double ProductSpace::Divergence(const float* a, const float* b) const {
  double sum = 0;
  for (std::size_t i = 0; i < parts_.size(); ++i)
    sum += parts_[i]->Divergence(a + starts_[i], b + starts_[i]);
  return measure() == Measure::kGeodesic ? std::sqrt(sum) : sum;
}

void ProductSpace::AddSurrogate(const float* row, Surrogate& surrogate) const {
  for (std::size_t i = 0; i < parts_.size(); ++i)
    parts_[i]->AddSurrogate(row + starts_[i], surrogate);
}

std::vector<GaussianTerm> ProductSpace::GaussianTerms() const {
  std::vector<GaussianTerm> all;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    std::vector<GaussianTerm> terms = parts_[i]->GaussianTerms();
    if (terms.empty()) return {};
    for (GaussianTerm& term : terms) {
      term.mean_at += starts_[i];
      term.covariance_at += starts_[i];
      all.push_back(term);
    }
  }
  return all;
}

absl::StatusOr<Signature> ProductSpace::Barycentre(std::span<const float* const> rows,
                                                   Side side) const {
  std::vector<float> parameters;
  std::vector<const float*> own(rows.size());
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    std::ranges::transform(rows, own.begin(), [&](const float* row) { return row + starts_[i]; });
    WEFT_ASSIGN_OR_RETURN(const Signature centre, parts_[i]->Barycentre(own, side));
    std::ranges::copy(parts_[i]->ParametersOf(centre.data()), std::back_inserter(parameters));
  }
  return FromParameters(parameters);
}

}  // namespace weft
