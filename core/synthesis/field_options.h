// The parameters of tensor-field synthesis. docs/models.md explains each key.
#pragma once

#include <cstdint>
#include <optional>

#include "core/settings.h"
#include "core/tensor/neighbourhood.h"

namespace weft {

enum class Relaxation : std::uint8_t { kIcm, kMetropolis, kAnnealing };

// An optional value that is left empty is chosen from the exemplar.
struct FieldOptions {
  static FieldOptions Read(Settings& settings);

  Relaxation relaxation = Relaxation::kIcm;
  bool raster = false;  // If false, each sweep visits the sites in a new random order.
  // The thesis starts from noise. Growing the field site by site, each drawn given those before it,
  // leaves the relaxation far fewer faults to mend.
  bool grow = true;
  Shape shape = Shape::kSquare;
  std::optional<int> size;
  int spacing = 1;
  std::optional<int> levels;
  bool biscale = true;
  // This is the thesis's alpha. Level i is blurred by it times sqrt(i).
  double smoothing = 0;
  std::optional<int> components;
  int states = 1024;
  int sweeps = 1;
  double cooling = 1;  // Each sweep multiplies the temperature by this.
};

}  // namespace weft
