#include "core/synthesis/markov_field.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace weft {
namespace {

// A model is fitted to at most this many neighbourhoods, which bounds the time of EM.
constexpr int kMostSamples = 6000;
// States and proposals come from at most this many of the exemplar's tensors.
constexpr int kMostTensors = 1 << 14;
// Unless the options say how many, a model has up to this many components.
constexpr int kMostComponents = 16;
// The proposals and the current state together fill one vector.
constexpr int kProposals = simd::kMaxLanes - 1;

int Wrap(int index, int extent) {
  return index >= 0 && index < extent ? index : ((index % extent) + extent) % extent;
}

const cv::Vec3f& OnTorus(const FieldMap& field, cv::Point at) {
  return field(Wrap(at.y, field.rows), Wrap(at.x, field.cols));
}

template <typename T>
void KeepAtMost(std::vector<T>& values, int count) {
  Random(0).Shuffle(values);
  values.resize(std::min<std::size_t>(values.size(), count));
}

void SetColumn(simd::Planes& planes, int first_row, int column, const cv::Vec3f& tensor) {
  for (int d = 0; d < 3; ++d) planes[first_row + d][column] = tensor[d];
}

cv::Vec3f Column(const simd::Planes& planes, std::ptrdiff_t column) {
  return {planes[0][column], planes[1][column], planes[2][column]};
}

}  // namespace

template <typename Visit>
void MarkovField::ForEachNeighbour(const FieldLevel& level, cv::Point site, int dilation,
                                   Visit visit) const {
  for (const cv::Point offset : offsets_) visit(level.field, site + (offset * dilation));
  const auto parent = [&](int at, int offset) {
    return dilation == 1 ? (at / 2) + offset
                         : at + (((2 * offset) - (at / dilation % 2)) * dilation);
  };
  for (const cv::Point offset : parent_offsets_)
    visit(level.parent, cv::Point(parent(site.x, offset.x), parent(site.y, offset.y)));
}

Samples MarkovField::TrainingSamples(const ExampleLevel& exemplar, std::size_t model) const {
  std::vector<cv::Point> sites;
  constexpr int kProbesPerSample = 16;
  // A large exemplar is probed at random. Not every probe gives a sample, so there are more probes
  // than are needed.
  const int area = static_cast<int>(exemplar.field.total()),
            tries = std::min(area, kProbesPerSample * kMostSamples);
  Random random(0);
  for (int i = 0; i < tries; ++i) {
    const int index = tries == area ? i : random.Below(area);
    const cv::Point site(index % exemplar.field.cols, index / exemplar.field.cols);
    if (ModelAt({site.x / exemplar.dilation, site.y / exemplar.dilation}) != model) continue;
    bool whole = IsValid(exemplar.field(site));
    ForEachNeighbour(exemplar, site, exemplar.dilation, [&](const FieldMap& field, cv::Point at) {
      whole = whole && at.inside({{}, field.size()}) && IsValid(field(at));
    });
    if (whole) sites.push_back(site);
  }
  KeepAtMost(sites, kMostSamples);
  Samples samples{
      .points = simd::Planes(3 * static_cast<int>(1 + offsets_.size() + parent_offsets_.size()),
                             static_cast<int>(sites.size()))};
  for (int i = 0; i < samples.count(); ++i) {
    int row = 0;
    SetColumn(samples.points, row, i, exemplar.field(sites[i]));
    ForEachNeighbour(exemplar, sites[i], exemplar.dilation,
                     [&](const FieldMap& field, cv::Point at) {
                       SetColumn(samples.points, row += 3, i, field(at));
                     });
  }
  return samples;
}

double MarkovField::QuantiseStates() {
  const int count = static_cast<int>(tensors_.size());
  simd::Planes points(3, count);
  for (int i = 0; i < count; ++i) SetColumn(points, 0, i, tensors_[i]);
  const std::vector<int> labels = Quantise(points, options_.states);
  std::vector<cv::Vec3f> means(std::ranges::max(labels) + 1);
  std::vector<float> sizes(means.size());
  for (int i = 0; i < count; ++i)
    means[labels[i]] += (tensors_[i] - means[labels[i]]) / ++sizes[labels[i]];
  states_ = simd::Planes(3, static_cast<int>(means.size()));
  for (int state = 0; state < states_.columns(); ++state)
    SetColumn(states_, 0, state, means[state]);
  double error = 0;
  for (int i = 0; i < count; ++i) error += cv::norm(tensors_[i] - means[labels[i]], cv::NORM_L2SQR);
  constexpr double kVarianceShare = 2e-3;
  // A share of the whole variance keeps a model of many coordinates from overfitting.
  return ((error / count) + (kVarianceShare * MomentsOf(points, nullptr).covariance.trace())) / 3;
}

absl::StatusOr<MarkovField> MarkovField::Learn(const ExampleLevel& exemplar, int size,
                                               const FieldOptions& options, Progress& progress) {
  MarkovField markov(options);
  markov.offsets_ = Neighbours(options.shape, size, options.spacing);
  if (!exemplar.parent.empty())
    markov.parent_offsets_ = {{0, 0}, {-1, 0}, {1, 0}, {0, -1}, {0, 1}, {1, 1}};
  markov.models_.resize(exemplar.parent.empty() ? 1 : 4);
  std::vector<Samples> samples;
  for (std::size_t model = 0; model < markov.models_.size(); ++model) {
    if (samples.emplace_back(markov.TrainingSamples(exemplar, model)).count() > 0) continue;
    return InvalidArgument(
        "the exemplar's field is {} x {} at one level, which has no room for a neighbourhood of "
        "{}; use a larger exemplar or fewer levels",
        exemplar.field.cols / exemplar.dilation, exemplar.field.rows / exemplar.dilation,
        (options.spacing * (size - 1)) + 1);
  }
  std::ranges::copy_if(exemplar.field, std::back_inserter(markov.tensors_), IsValid);
  KeepAtMost(markov.tensors_, kMostTensors);
  // EM needs a ridge above 0, even when the exemplar is uniform.
  constexpr double kMinRidge = 1e-6;
  const double ridge = markov.QuantiseStates() + kMinRidge;
  markov.proposals_ = simd::Planes(3, 1 + kProposals);
  markov.log_densities_ = simd::Planes(1, 1 + kProposals);

  constexpr int kMaxIterations = 8;
  constexpr double kTolerance = 0.05;
  WEFT_RETURN_IF_ERROR(progress.ForEach("learning", samples.size(), [&](std::size_t model) {
    // A coarsest level needs a component for each phase of a pattern, however few its samples.
    const int each = samples[model].dimension() * (exemplar.parent.empty() ? 1 : 6);
    const int components =
        options.components.value_or(std::clamp(samples[model].count() / each, 1, kMostComponents));
    markov.models_[model] =
        Mixture<Gaussian>::Fit(samples[model], {.components = components,
                                                .ridge = ridge,
                                                .max_iterations = kMaxIterations,
                                                .tolerance = kTolerance});
  }));
  return markov;
}

std::pair<const Conditional*, simd::Kernels> MarkovField::Condition(const FieldLevel& level,
                                                                    cv::Point site) {
  known_.first = ModelAt(site);
  known_.second.clear();
  neighbours_.clear();
  int index = 0;
  ForEachNeighbour(level, site, 1, [&](const FieldMap& field, cv::Point at) {
    if (const cv::Vec3f& tensor = OnTorus(field, at); IsValid(tensor)) {
      known_.second.push_back(index);
      for (const float value : tensor.val) neighbours_.push_back(value);
    }
    ++index;
  });
  neighbours_.push_back(1);
  Conditional& conditional =
      conditionals_.try_emplace(known_, models_[known_.first], known_.second).first->second;
  return {&conditional, conditional.Given(neighbours_.data())};
}

cv::Vec3f MarkovField::LikeliestState(const simd::Kernels& kernels) {
  return Column(states_, simd::Likeliest(kernels, simd::AllOf(states_)));
}

cv::Vec3f MarkovField::Metropolis(const simd::Kernels& kernels, const cv::Vec3f& current,
                                  double temperature, Random& random) {
  SetColumn(proposals_, 0, 0, current);
  for (int i = 1; i <= kProposals; ++i)
    SetColumn(proposals_, 0, i, tensors_[random.Below(static_cast<int>(tensors_.size()))]);
  const float* log_density = log_densities_[0];
  simd::MixtureLogDensity(kernels, simd::AllOf(proposals_), log_densities_[0]);
  int state = 0;
  for (int i = 1; i <= kProposals; ++i) {
    // The standard rule, ratio^(1 / T) > u. The thesis prints ratio * T > u, which as T falls would
    // refuse even the better states that its text says are then the only ones taken.
    if (log_density[i] - log_density[state] > temperature * std::log(random.Uniform())) state = i;
  }
  return Column(proposals_, state);
}

void MarkovField::Scatter(FieldLevel& level, Random& random) const {
  for (cv::Vec3f& site : level.field)
    site = tensors_[random.Below(static_cast<int>(tensors_.size()))];
}

void MarkovField::Grow(FieldLevel& level, Random& random, Progress& progress) {
  level.field.setTo(cv::Scalar::all(NAN));
  for (int y = 0; y < level.field.rows && progress.Advance(); ++y) {
    for (int x = 0; x < level.field.cols; ++x) {
      // The site takes the state nearest to the draw, so that the field cannot drift away from the
      // exemplar's range.
      const Eigen::Vector3f drawn = Condition(level, {x, y}).first->Draw(random);
      const std::array<float, Gaussian::KernelSize(3)> round{0, drawn[0], drawn[1], drawn[2], 1,
                                                             0, 1,        0,        0,        1};
      level.field(y, x) = LikeliestState(
          {.kind = simd::Component::kGaussian, .data = round.data(), .size = 0, .count = 1});
    }
  }
  conditionals_.clear();  // The conditionals of the borders are not needed again.
}

void MarkovField::Sweep(FieldLevel& level, double temperature, Random& random, Progress& progress) {
  std::vector<int> order(level.field.total());
  std::iota(order.begin(), order.end(), 0);
  if (!options_.raster) random.Shuffle(order);
  for (int i = 0; i < std::ssize(order); ++i) {
    if (i % level.field.cols == 0 && !progress.Advance()) return;
    const cv::Point site(order[i] % level.field.cols, order[i] / level.field.cols);
    const simd::Kernels kernels = Condition(level, site).second;
    level.field(site) = options_.relaxation == Relaxation::kIcm
                            ? LikeliestState(kernels)
                            : Metropolis(kernels, level.field(site), temperature, random);
  }
}

}  // namespace weft
