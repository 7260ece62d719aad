// The distribution of one site's tensor given its neighbours', under a Gaussian mixture over all.
#pragma once

#include <span>
#include <vector>

#include "core/models/mixture.h"

namespace weft {

// Conditions a mixture on one set of known neighbours. It is not thread-safe, because it keeps the
// result of the last call of `Given`.
class Conditional {
 public:
  // A sample of `joint` is the site's tensor, then each neighbour's. The neighbours that are not
  // listed in `known` are integrated out.
  Conditional(const Mixture<Gaussian>& joint, std::span<const int> known);

  // Conditions on `neighbours`, which has three floats for each known neighbour, and then a 1. The
  // result is the conditional density up to a factor, without its negligible components. It is
  // valid until the next call.
  simd::Kernels Given(const float* neighbours);

  // Draws a tensor from the result of the last call of `Given`.
  Eigen::Vector3f Draw(Random& random) const;

 private:
  static constexpr int kKernel = Gaussian::KernelSize(3);

  struct Part {
    double log_weight;  // This includes the normaliser of the neighbours' density.
    std::array<float, kKernel> kernel;
    Eigen::Matrix3f colour;
  };

  int inputs_;
  std::vector<Part> parts_;
  // Row i is what input i adds to each part's whitened neighbours and conditional mean.
  simd::Planes map_;
  std::vector<const float*> map_rows_;
  simd::Planes mapped_;

  std::vector<int> likely_;
  std::vector<double> log_odds_;
  std::vector<float> kernels_;
};

}  // namespace weft
