#include "core/synthesis/conditional.h"

#include <algorithm>
#include <cmath>

#include "core/simd/filter.h"

namespace weft {

Conditional::Conditional(const Mixture<Gaussian>& joint, std::span<const int> known)
    : inputs_(3 * static_cast<int>(known.size())),
      map_(inputs_ + 1, joint.size() * (inputs_ + 3)),
      map_rows_(map_.RowPointers()),
      mapped_(1, map_.columns()),
      log_odds_(joint.size()),
      kernels_(joint.size() * kKernel) {
  std::vector<int> order;
  for (const int neighbour : known)
    order.insert(order.end(), {(3 * neighbour) + 3, (3 * neighbour) + 4, (3 * neighbour) + 5});
  order.insert(order.end(), {0, 1, 2});
  const int n = inputs_;
  for (int k = 0; k < joint.size(); ++k) {
    // With the site last, the Cholesky factor's last rows are its regression on the neighbours.
    const Eigen::VectorXd mean = joint.components[k].mean(order);
    const CovarianceRoots roots =
        CovarianceRoots::Of(joint.components[k].covariance(order, order)).value();
    const Eigen::MatrixXd colour = roots.colour.bottomRightCorner(3, 3);
    Eigen::MatrixXd map(n + 3, n + 1);
    map.topLeftCorner(n, n) = roots.whiten.topLeftCorner(n, n);
    map.bottomLeftCorner(3, n) = -colour * roots.whiten.bottomLeftCorner(3, n);
    map.col(n) = -map.leftCols(n) * mean.head(n);
    map.col(n).tail(3) += mean.tail(3);
    for (int i = 0; i <= n; ++i)
      Eigen::VectorXf::Map(map_[i] + (k * (n + 3)), n + 3) = map.col(i).cast<float>();

    Part& part = parts_.emplace_back();
    part.log_weight =
        std::log(joint.weights[k]) + roots.whiten.diagonal().head(n).array().log().sum();
    part.colour = colour.cast<float>();
    Gaussian{.mean = Eigen::VectorXd::Zero(3), .covariance = colour * colour.transpose()}
        .WriteKernel(1, part.kernel.data());
  }
}

simd::Kernels Conditional::Given(const float* neighbours) {
  // A component whose log odds are this far below the best has under 1e-5 of its weight.
  constexpr double kNegligible = -12;
  simd::WeightedSum(map_rows_, 0, neighbours, map_.columns(), mapped_[0]);
  const auto mapped = [&](std::size_t k) { return mapped_[0] + (k * (inputs_ + 3)); };
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    log_odds_[k] =
        parts_[k].log_weight - (Eigen::VectorXf::Map(mapped(k), inputs_).squaredNorm() / 2);
  }
  const double best = std::ranges::max(log_odds_);
  likely_.clear();
  for (std::size_t k = 0; k < parts_.size(); ++k) {
    log_odds_[k] -= best;
    if (log_odds_[k] < kNegligible) continue;
    float* kernel = &kernels_[likely_.size() * kKernel];
    std::ranges::copy(parts_[k].kernel, kernel);
    kernel[0] += static_cast<float>(log_odds_[k]);
    std::copy_n(mapped(k) + inputs_, 3, kernel + 1);
    likely_.push_back(static_cast<int>(k));
  }
  return {.kind = simd::Component::kGaussian,
          .data = kernels_.data(),
          .size = kKernel,
          .count = static_cast<int>(likely_.size())};
}

Eigen::Vector3f Conditional::Draw(Random& random) const {
  std::size_t chosen = 0;
  double total = 0;
  for (std::size_t i = 0; i < likely_.size(); ++i) {
    const double odds = std::exp(log_odds_[likely_[i]]);
    total += odds;
    if (random.Uniform() * total <= odds) chosen = i;
  }
  Eigen::Vector3f noise;
  for (float& value : noise) value = static_cast<float>(random.Normal());
  return Eigen::Vector3f::Map(&kernels_[(chosen * kKernel) + 1]) +
         (parts_[likely_[chosen]].colour * noise);
}

}  // namespace weft
