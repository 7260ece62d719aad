// Spaces whose divergence is the least over all turns of one texture against the other.
#pragma once

#include <memory>

#include "core/signature/gaussian_space.h"

namespace weft {

// The space of one Gaussian over log-Euclidean vectors. Its divergence under a turn by a is a
// trigonometric polynomial of degree 2 in 2a, so five turns give it at every angle.
class TurningGaussianSpace : public ModelSpace {
 public:
  explicit TurningGaussianSpace(int dimension)
      : fixed_(std::vector{GaussianBlock{.dimension = dimension}}) {}

  std::size_t parameter_count() const override { return fixed_.parameter_count(); }
  std::size_t row_size() const override { return kTurns * fixed_.row_size(); }
  absl::Status Derive(float* row) const override;
  double Divergence(const float* a, const float* b) const override;

 private:
  static constexpr int kTurns = 5;

  GaussianSpace fixed_;
};

// The space of models that must be fitted again at each angle, as when a neighbourhood turns with
// the tensors. The parameters are those of `turns` models of `fixed`, one after the other.
class OrbitSpace : public ModelSpace {
 public:
  OrbitSpace(std::shared_ptr<const ModelSpace> fixed, int turns)
      : fixed_(std::move(fixed)), turns_(turns) {}

  std::size_t parameter_count() const override { return turns_ * fixed_->parameter_count(); }
  std::size_t row_size() const override { return At(turns_); }
  absl::Status Derive(float* row) const override;
  double Divergence(const float* a, const float* b) const override;

 private:
  std::size_t At(int turn) const { return parameter_count() + (turn * fixed_->row_size()); }

  std::shared_ptr<const ModelSpace> fixed_;
  int turns_;
};

}  // namespace weft
