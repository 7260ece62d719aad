// The parameters of the thesis's presets. docs/models.md explains each key.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/settings.h"
#include "core/signature/mixture_space.h"
#include "core/signature/tensor_spaces.h"
#include "core/tensor/neighbourhood.h"

namespace weft {

enum class ThesisModel : std::uint8_t { kMean, kGaussian, kMixture, kJoint };
enum class Rotation : std::uint8_t { kNone, kCentre, kMode, kExhaustive };

struct ThesisOptions {
  // Declares the preset's keys to `settings`. The result is only usable if they hold no fault.
  static ThesisOptions Read(Settings& settings, Metric metric, ThesisModel model);

  // Returns the offsets of the neighbours at one scale, turned by `angle`.
  std::vector<cv::Point> Neighbours(std::size_t scale, double angle) const;
  bool has_neighbours() const { return tensors() > std::ssize(sigma_t); }
  // Returns the number of tensors in one sample, over all scales and neighbours.
  int tensors() const;
  bool is_mixture() const { return em.components > 1; }

  Metric metric;
  bool mean_only;
  double sigma_g;
  std::vector<double> sigma_t;  // Holds one value per scale.
  int stride;
  bool standardise;
  Rotation rotation;
  int turns = 1;  // The number of angles that an exhaustive search tries.
  EmOptions em{.components = 1};
  std::optional<MonteCarlo> monte_carlo;
  Shape shape = Shape::kNone;
  int size = 3;
  // Holds one value for all scales, or one for each. 0 leaves a scale without neighbours.
  std::vector<double> spacing{0};
};

}  // namespace weft
