// Mixtures under the Jeffrey divergence, which for them has no closed form.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/models/mixture.h"
#include "core/signature/model_space.h"

namespace weft {

// Options for estimating the divergence from random points.
struct MonteCarlo {
  int samples = 1024;  // Each component gets this many points.
  std::uint64_t seed = 0;
};

struct MixtureLayout {
  int dimension = 3;
  int components = 3;  // A mixture may have fewer components than this, but not more.
  // If this is above 1, the divergence is the least over this many equal turns of one model against
  // the other.
  int turns = 1;
  // If set, the divergence is the thesis's estimate, which is the mean log ratio over random
  // points. Otherwise, with r the log ratio, J = E_p[r tanh(r / 2)] + E_q[r tanh(r / 2)] is summed
  // over a small fixed point set. That integrand is never negative and vanishes as p nears q, so it
  // needs far fewer points.
  std::optional<MonteCarlo> monte_carlo;
};

// The space of mixtures of one layout. The parameters are each component's weight and then its own
// parameters. Unused components come last, and are all 0.
template <typename Component>
class MixtureSpace : public ModelSpace {
 public:
  explicit MixtureSpace(const MixtureLayout& layout);

  std::vector<float> Pack(const Mixture<Component>& mixture) const;

  std::size_t parameter_count() const override { return layout_.components * component_size_; }
  std::size_t row_size() const override { return points_at() + ((point_rows_ + 2) * capacity()); }
  absl::Status Derive(float* row) const override;
  double Divergence(const float* a, const float* b) const override;
  bool has_surrogates() const override { return layout_.turns == 1; }
  void AddSurrogate(const float* row, Surrogate& surrogate) const override;

 private:
  // After the parameters, a row holds the number of components in use, the kernels at each turn,
  // the rows of the points, their weights, and the mixture's own log density at them.
  std::size_t kernels_at(int turn) const {
    return parameter_count() + 1 + (turn * layout_.components * kernel_size_);
  }
  std::size_t points_at() const { return kernels_at(layout_.turns); }
  std::size_t capacity() const { return layout_.components * normals_.weights.size(); }
  simd::Kernels KernelsOf(const float* row, int turn) const;
  simd::Points PointsOf(const float* row) const;

  MixtureLayout layout_;
  int component_size_, kernel_size_, point_rows_;
  NormalRule normals_;
};

extern template class MixtureSpace<Gaussian>;
extern template class MixtureSpace<RiemannianGaussian>;

}  // namespace weft
