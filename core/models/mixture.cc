#include "core/models/mixture.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <type_traits>
#include <utility>

namespace weft {
namespace {

template <typename Component>
class Em {
 public:
  Em(const Samples& samples, const EmOptions& options)
      : samples_(samples),
        options_(options),
        points_(Component::PointsOf(samples.points)),
        log_densities_(1, samples.count()) {}

  Mixture<Component> Run(int components, EmSummary& summary) {
    const std::vector<int> labels = Start(components);
    Mixture<Component> mixture{.dimension = samples_.dimension()};
    mixture.components.resize(*std::ranges::max_element(labels) + 1);
    simd::Planes shares(mixture.size(), samples_.count());
    const float* weights = samples_.weight_row();
    for (int i = 0; i < samples_.count(); ++i)
      shares[labels[i]][i] = weights == nullptr ? 1 : weights[i];
    // The first fit starts from nothing, so it gets more steps than the one of each later round.
    constexpr int kFirstFitSteps = 20;
    Maximise(shares, kFirstFitSteps, mixture);

    std::vector<float> kernels(mixture.size() * Component::KernelSize(mixture.dimension));
    summary = {.mean_log_likelihood = -std::numeric_limits<double>::infinity()};
    while (!summary.converged && summary.iterations++ < options_.max_iterations) {
      simd::MixtureLogDensity(mixture.WriteKernels(kernels.data()), simd::AllOf(points_),
                              log_densities_[0], weights, &shares);
      const double last =
          std::exchange(summary.mean_log_likelihood, MomentsOf(log_densities_, weights).mean[0]);
      summary.converged = std::abs(summary.mean_log_likelihood - last) < options_.tolerance;
      Maximise(shares, 1, mixture);
    }
    summary.iterations = std::min(summary.iterations, options_.max_iterations);
    return mixture;
  }

  double Bic(const Mixture<Component>& mixture, const EmSummary& summary) const {
    const int freedom = (mixture.size() * (Component::ParameterCount(mixture.dimension) + 1)) - 1;
    return (freedom * std::log(total_weight_) / 2) - (total_weight_ * summary.mean_log_likelihood);
  }

 private:
  std::vector<int> Start(int components) const {
    if (!options_.centred) return Quantise(samples_.points, components);
    simd::Planes lengths(1, samples_.count());
    auto logs = Eigen::ArrayXf::Map(lengths[0], samples_.count());
    for (int d = 0; d < samples_.dimension(); ++d)
      logs += Eigen::ArrayXf::Map(samples_.points[d], samples_.count()).square();
    logs = (logs + static_cast<float>(options_.ridge * samples_.dimension())).log();
    return Quantise(lengths, components);
  }

  void Maximise(const simd::Planes& shares, int steps, Mixture<Component>& mixture) {
    std::vector<double> weights;
    weights.reserve(mixture.size());
    for (int k = 0; k < mixture.size(); ++k) {
      weights.push_back(mixture.components[k].Refit(points_, shares[k], options_.ridge, steps));
      if constexpr (std::is_same_v<Component, Gaussian>) {
        if (options_.centred) mixture.components[k].CentreOnZero();
      }
    }
    total_weight_ = std::reduce(weights.begin(), weights.end());
    // A component with no more than this share of the weight has emptied, and is dropped.
    constexpr double kEmptyShare = 1e-6;
    for (int k = mixture.size() - 1; k >= 0; --k) {
      if (weights[k] > kEmptyShare * total_weight_) continue;
      weights.erase(weights.begin() + k);
      mixture.components.erase(mixture.components.begin() + k);
    }
    const double kept = std::reduce(weights.begin(), weights.end());
    for (double& weight : weights) weight /= kept;
    mixture.weights = std::move(weights);
  }

  const Samples& samples_;
  const EmOptions& options_;
  // This is a reference where no copy is needed.
  decltype(Component::PointsOf(samples_.points)) points_;
  simd::Planes log_densities_;
  double total_weight_ = 0;
};

}  // namespace

template <typename Component>
Mixture<Component> Mixture<Component>::Fit(const Samples& samples, const EmOptions& options,
                                           EmSummary* summary) {
  Em<Component> em(samples, options);
  Mixture best;
  double lowest = std::numeric_limits<double>::infinity();
  for (int size = options.choose_by_bic ? 1 : options.components; size <= options.components;
       ++size) {
    EmSummary outcome;
    Mixture mixture = em.Run(size, outcome);
    const double bic = em.Bic(mixture, outcome);
    if (bic >= lowest) continue;
    lowest = bic;
    best = std::move(mixture);
    if (summary != nullptr) *summary = outcome;
  }
  return best;
}

template <typename Component>
simd::Kernels Mixture<Component>::WriteKernels(float* out) const {
  const int stride = Component::KernelSize(dimension);
  for (int k = 0; k < size(); ++k) components[k].WriteKernel(weights[k], out + (k * stride));
  return {.kind = Component::kKind, .data = out, .size = stride, .count = size()};
}

template <typename Component>
std::vector<float> Mixture<Component>::LogDensities(const simd::Planes& samples) const {
  std::vector<float> kernels(size() * Component::KernelSize(dimension)),
      out(simd::Padded(samples.columns()));
  simd::MixtureLogDensity(WriteKernels(kernels.data()), simd::AllOf(Component::PointsOf(samples)),
                          out.data());
  out.resize(samples.columns());
  return out;
}

template <typename Component>
Eigen::MatrixXd Mixture<Component>::Sample(int count, Random& random) const {
  std::vector<std::vector<int>> drawn_from(size());
  for (int i = 0; i < count; ++i) {
    int k = 0;
    for (double left = random.Uniform() - weights[0]; left > 0 && k + 1 < size();)
      left -= weights[++k];
    drawn_from[k].push_back(i);
  }
  Eigen::MatrixXd samples(dimension, count);
  for (int k = 0; k < size(); ++k) {
    samples(Eigen::all, drawn_from[k]) = components[k].FromNormals(
        RandomNormals(dimension, static_cast<int>(drawn_from[k].size()), random));
  }
  return samples;
}

template <typename Component>
Mixture<Component> Mixture<Component>::Turned(double angle) const {
  Mixture turned = *this;
  for (Component& component : turned.components) component = component.Turned(angle);
  return turned;
}

template struct Mixture<Gaussian>;
template struct Mixture<RiemannianGaussian>;

}  // namespace weft
