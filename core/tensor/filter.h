// Separable filters that are evaluated only where their output is wanted.
#pragma once

#include <vector>

#include "core/simd/planes.h"

namespace weft {

// Evenly spaced positions along one axis of an image.
struct Grid {
  // As many positions as fit `margin` away from both ends, centred between them. They fall
  // half-way between pixels where centring needs it, so a mirrored or quarter-turned image is
  // sampled at exactly the same places.
  static Grid Centred(int extent, int stride, int margin = 0);

  int extent = 0;  // Pixels along the axis.
  int count = 0;
  int stride = 1;
  double origin = 0;  // Where the first position lies, in pixels.
};

// out[i] = sum over k of weights[k] * in[first + i * stride + k].
struct Taps {
  // A Gaussian of sum 1 at the grid's positions, cut off at KernelRadius.
  static Taps Bell(double sigma, const Grid& grid);
  // The Gaussian's derivative, whose response to a unit ramp is `gain`.
  static Taps Slope(double sigma, const Grid& grid, double gain);
  // Its second derivative, whose response is 0 to a constant and `gain` squared to x^2 / 2.
  static Taps Curve(double sigma, const Grid& grid, double gain);

  int first = 0;
  std::vector<float> weights;
};

int KernelRadius(double sigma);

// Folds an index into [0, extent) by mirroring about the end pixels.
int Mirror(int index, int extent);

// Wraps an index around, after an odd extent is made even by repeating its last pixel.
int Periodic(int index, int extent);

// Filters rows along x. Write a row to `input()`, call `Load`, then `Apply` any number of times.
class RowFilter {
 public:
  // For any taps with the same reach as `shape`.
  RowFilter(const Grid& grid, const Taps& shape, int (*border)(int index, int extent) = Mirror);

  float* input() { return line_[0] + lead_; }
  void Load();
  void Apply(const Taps& taps, float* out) const;
  void Apply(const Taps& a, const Taps& b, float* out_a, float* out_b) const;

 private:
  struct Copy {
    int to, from;
  };

  Grid grid_;
  int lead_;   // Room in `line_` before the row.
  int start_;  // Where the first tap of the first output lies, from the row's first pixel.
  simd::Planes line_;
  simd::Planes phases_;
  std::vector<float*> phase_rows_;
  std::vector<Copy> borders_;
  std::vector<const float*> tap_rows_;
};

}  // namespace weft
