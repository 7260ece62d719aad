// Finite mixtures, fitted by expectation-maximisation.
#pragma once

#include <optional>
#include <vector>

#include "core/models/gaussian.h"
#include "core/models/riemannian_gaussian.h"
#include "core/models/samples.h"

namespace weft {

struct EmOptions {
  int components = 3;
  // If set, every size up to `components` is fitted, and the one with the lowest BIC is kept.
  bool choose_by_bic = false;
  double ridge = 1e-3;  // This is added to every variance, and must be above 0.
  int max_iterations = 100;
  // EM stops when the mean log-likelihood changes by less than this.
  double tolerance = 1e-4;
  // If set, every Gaussian component has mean 0, and the samples are first divided among the
  // components by their length.
  bool centred = false;
};

// Says how a fit ended.
struct EmSummary {
  double mean_log_likelihood = 0;
  int iterations = 0;
  bool converged = false;
};

// A Component is a Gaussian or a RiemannianGaussian. Each provides:
//   PointsOf        samples in the form that its density kernel reads
//   Refit           a weighted fit that starts from itself and takes at most `steps` steps; it
//                   returns the total weight
//   WriteKernel     its weighted density, as simd::Kernels lays it out
//   FromNormals     a map from standard normal points to samples of itself
//   Pack, Unpack    its parameters as floats; Unpack gives nothing if they are not a model
//   Turned          the distribution of its samples turned by an angle
template <typename Component>
struct Mixture {
  // Fits deterministically. Data with too few distinct values gives fewer components than asked
  // for, and a component that empties is dropped. There must be at least one sample with weight.
  static Mixture Fit(const Samples& samples, const EmOptions& options,
                     EmSummary* summary = nullptr);

  int size() const { return static_cast<int>(components.size()); }

  // Writes size() * Component::KernelSize(dimension) floats, and returns a view of them for the
  // functions in simd/density.h.
  simd::Kernels WriteKernels(float* out) const;

  // Returns the log density at each column of `samples`.
  std::vector<float> LogDensities(const simd::Planes& samples) const;
  // Draws `count` samples, one per column.
  Eigen::MatrixXd Sample(int count, Random& random) const;
  Mixture Turned(double angle) const;

  int dimension = 0;
  std::vector<double> weights;  // The weights are above 0, and sum to 1.
  std::vector<Component> components;
};

extern template struct Mixture<Gaussian>;
extern template struct Mixture<RiemannianGaussian>;

}  // namespace weft
