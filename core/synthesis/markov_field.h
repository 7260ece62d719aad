// One level of a Gaussian-mixture Markov field over log-Euclidean tensors (Rosu, section 4.3).
#pragma once

#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "core/progress.h"
#include "core/synthesis/conditional.h"
#include "core/synthesis/field_options.h"
#include "core/tensor/field_map.h"

namespace weft {

// A field, with the coarser field of half its size if neighbourhoods are biscale. Otherwise
// `parent` is empty.
struct FieldLevel {
  FieldMap field, parent;
};

// A level to learn from. With a `dilation` above 1, both maps have the exemplar's full size, and
// the level's sites lie that far apart in them. Every shift of its grid then gives samples.
struct ExampleLevel : FieldLevel {
  int dilation = 1;
};

// A learnt model of each site given its neighbours. The fields that it makes wrap around at their
// edges. It is not thread-safe.
class MarkovField {
 public:
  // Fits the model, with `size` the side of the neighbourhood. Fails if no neighbourhood fits in
  // the exemplar.
  static absl::StatusOr<MarkovField> Learn(const ExampleLevel& exemplar, int size,
                                           const FieldOptions& options, Progress& progress);

  // Each of these sets every site of `level.field`. Scatter draws the exemplar's tensors at random,
  // Grow draws each site given those before it, and Sweep relaxes each site once. The last two
  // advance `progress` by one step per row, and stop early if it is cancelled.
  void Scatter(FieldLevel& level, Random& random) const;
  void Grow(FieldLevel& level, Random& random, Progress& progress);
  void Sweep(FieldLevel& level, double temperature, Random& random, Progress& progress);

 private:
  explicit MarkovField(const FieldOptions& options) : options_(options) {}

  // A site's place under its parent tells it something, so each of the four has its own model.
  std::size_t ModelAt(cv::Point site) const {
    return (site.x % 2 + (2 * (site.y % 2))) % models_.size();
  }
  // Visits the site's neighbours in order: those in its field, then those around its parent.
  template <typename Visit>
  void ForEachNeighbour(const FieldLevel& level, cv::Point site, int dilation, Visit visit) const;
  Samples TrainingSamples(const ExampleLevel& exemplar, std::size_t model) const;
  // Returns a ridge for the models that covers the error of quantising.
  double QuantiseStates();
  // Conditions the site's model on those of its neighbours that are set. The kernels are those of
  // Conditional::Given.
  std::pair<const Conditional*, simd::Kernels> Condition(const FieldLevel& level, cv::Point site);
  cv::Vec3f LikeliestState(const simd::Kernels& kernels);
  cv::Vec3f Metropolis(const simd::Kernels& kernels, const cv::Vec3f& current, double temperature,
                       Random& random);

  FieldOptions options_;
  std::vector<cv::Point> offsets_, parent_offsets_;
  std::vector<cv::Vec3f> tensors_;  // These are drawn from the exemplar.
  simd::Planes states_;
  std::vector<Mixture<Gaussian>> models_;
  std::map<std::pair<std::size_t, std::vector<int>>, Conditional> conditionals_;

  // These buffers are reused from site to site.
  std::pair<std::size_t, std::vector<int>> known_;
  std::vector<float> neighbours_;
  simd::Planes proposals_, log_densities_;
};

}  // namespace weft
