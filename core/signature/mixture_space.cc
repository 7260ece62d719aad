#include "core/signature/mixture_space.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "core/signature/surrogate.h"

namespace weft {
namespace {

NormalRule NormalsFor(const MixtureLayout& layout) {
  // With this many points per component, the tests hold J within 10 % of Monte Carlo.
  constexpr int kMinPoints = 64;
  constexpr int kPointsPerDimension = 8;
  if (!layout.monte_carlo)
    return FixedNormals(layout.dimension,
                        simd::Padded(std::max(kMinPoints, kPointsPerDimension * layout.dimension)));
  Random random(layout.monte_carlo->seed);
  const int count = simd::Padded(layout.monte_carlo->samples);
  return {.points = RandomNormals(layout.dimension, count, random),
          .weights = Eigen::VectorXd::Constant(count, 1.0 / count)};
}

}  // namespace

template <typename Component>
MixtureSpace<Component>::MixtureSpace(const MixtureLayout& layout)
    : layout_(layout),
      component_size_(1 + Component::ParameterCount(layout.dimension)),
      kernel_size_(Component::KernelSize(layout.dimension)),
      point_rows_(Component::PointsOf(simd::Planes(layout.dimension, 1)).rows()),
      normals_(NormalsFor(layout)) {}

template <typename Component>
std::vector<float> MixtureSpace<Component>::Pack(const Mixture<Component>& mixture) const {
  std::vector<float> parameters(parameter_count());
  for (int k = 0; k < mixture.size(); ++k) {
    parameters[k * component_size_] = static_cast<float>(mixture.weights[k]);
    mixture.components[k].Pack(&parameters[(k * component_size_) + 1]);
  }
  return parameters;
}

template <typename Component>
absl::Status MixtureSpace<Component>::Derive(float* row) const {
  Mixture<Component> mixture{.dimension = layout_.dimension};
  for (const float* at = row; mixture.size() < layout_.components && *at > 0;
       at += component_size_) {
    const std::optional<Component> component = Component::Unpack(at + 1, layout_.dimension);
    if (!component) return InvalidArgument("a component of the signature is not a distribution");
    mixture.weights.push_back(*at);
    mixture.components.push_back(*component);
  }
  // Weights are stored as floats, so their sum is not exactly 1.
  constexpr double kWeightTolerance = 1e-3;
  if (std::abs(std::reduce(mixture.weights.begin(), mixture.weights.end()) - 1) >
      kWeightTolerance) {
    return InvalidArgument("the weights in the signature do not sum to 1");
  }
  row[parameter_count()] = static_cast<float>(mixture.size());
  for (int turn = 0; turn < layout_.turns; ++turn) {
    (turn == 0 ? mixture : mixture.Turned(turn * std::numbers::pi / layout_.turns))
        .WriteKernels(row + kernels_at(turn));
  }
  const auto each = normals_.weights.size();
  float* weights = row + points_at() + (point_rows_ * capacity());
  for (int k = 0; k < mixture.size(); ++k) {
    const simd::Planes samples = ToPlanes(mixture.components[k].FromNormals(normals_.points));
    const simd::Planes& points = Component::PointsOf(samples);
    for (int d = 0; d < point_rows_; ++d)
      std::copy_n(points[d], each, row + points_at() + (d * capacity()) + (k * each));
    Eigen::VectorXf::Map(weights + (k * each), each) =
        (mixture.weights[k] * normals_.weights).template cast<float>();
  }
  simd::MixtureLogDensity(KernelsOf(row, 0), PointsOf(row), weights + capacity());
  return absl::OkStatus();
}

template <typename Component>
simd::Kernels MixtureSpace<Component>::KernelsOf(const float* row, int turn) const {
  return {.kind = Component::kKind,
          .data = row + kernels_at(turn),
          .size = kernel_size_,
          .count = static_cast<int>(row[parameter_count()])};
}

template <typename Component>
simd::Points MixtureSpace<Component>::PointsOf(const float* row) const {
  return {.data = row + points_at(),
          .pitch = static_cast<std::ptrdiff_t>(capacity()),
          .dimension = point_rows_,
          .count =
              static_cast<int>(row[parameter_count()]) * static_cast<int>(normals_.weights.size())};
}

template <typename Component>
double MixtureSpace<Component>::Divergence(const float* a, const float* b) const {
  const auto half = [this](const float* own, const float* other, int turn) {
    const float* weights = own + points_at() + (point_rows_ * capacity());
    return simd::SumLogRatios(KernelsOf(other, turn), PointsOf(own), weights + capacity(), weights,
                              !layout_.monte_carlo);
  };
  double least = std::numeric_limits<float>::max();
  for (int turn = 0; turn < layout_.turns; ++turn) {
    const double first = half(a, b, turn);
    // The other half cannot be negative unless it is the Monte Carlo estimate.
    if (first >= least && !layout_.monte_carlo) continue;
    least = std::min(least, first + half(b, a, (layout_.turns - turn) % layout_.turns));
  }
  return std::max(least, 0.0);
}

// A mixture's surrogate is the Gaussian with the same moments.
template <typename Component>
void MixtureSpace<Component>::AddSurrogate(const float* row, Surrogate& surrogate) const {
  const int size = layout_.dimension;
  Moments moments{.mean = Eigen::VectorXd::Zero(size),
                  .covariance = Eigen::MatrixXd::Zero(size, size)};
  for (int k = KernelsOf(row, 0).count; k > 0; --k, row += component_size_) {
    const Eigen::MatrixXd samples =
        Component::Unpack(row + 1, size).value().FromNormals(normals_.points);
    const Eigen::VectorXd weights = *row * normals_.weights;
    moments.weight += weights.sum();
    moments.mean += samples * weights;
    moments.covariance += samples * weights.asDiagonal() * samples.transpose();
  }
  moments.mean /= moments.weight;
  moments.covariance =
      (moments.covariance / moments.weight) - (moments.mean * moments.mean.transpose());
  // This keeps the covariance positive definite.
  constexpr double kRidge = 1e-6;
  surrogate.parts.push_back({.gaussian = Gaussian::Fit(moments, kRidge)});
}

template class MixtureSpace<Gaussian>;
template class MixtureSpace<RiemannianGaussian>;

}  // namespace weft
