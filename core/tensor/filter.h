// Separable filters that are evaluated only where their output is wanted.
#pragma once

#include <vector>

#include "core/simd/planes.h"

namespace weft {

// Evenly spaced positions along one axis of an image.
struct Grid {
  // Returns as many positions as fit `margin` away from both ends, centred between them. They fall
  // half-way between pixels where centring needs it, so a mirrored or quarter-turned image is
  // sampled at exactly the same places.
  static Grid Centred(int extent, int stride, int margin = 0);

  int extent = 0;  // The number of pixels along the axis.
  int count = 0;
  int stride = 1;
  double origin = 0;  // Where the first position lies, in pixels.
};

// A filter along one axis: out[i] = sum over k of weights[k] * in[first + i * stride + k].
struct Taps {
  // Returns a Gaussian of sum 1 for the grid's positions, cut off at KernelRadius.
  static Taps Bell(double sigma, const Grid& grid);
  // Returns the Gaussian's derivative, whose response to a unit ramp is `gain`.
  static Taps Slope(double sigma, const Grid& grid, double gain);
  // Returns its second derivative, whose response is 0 to a constant and `gain` squared to x^2 / 2.
  static Taps Curve(double sigma, const Grid& grid, double gain);

  int first = 0;
  std::vector<float> weights;
};

// Returns how many pixels a Gaussian's taps reach each way, which is 3 sigma rounded up.
int KernelRadius(double sigma);

// Folds an index into [0, extent) by mirroring about the end pixels.
int Mirror(int index, int extent);

// Wraps an index around, after an odd extent is made even by repeating its last pixel.
int Periodic(int index, int extent);

// Filters rows along x. Write a row to `input()`, call `Load`, then `Apply` any number of times. It
// is not thread-safe.
class RowFilter {
 public:
  // The filter accepts any taps with the same reach as `shape`. `border` says which pixel stands
  // for one outside the row.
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
  int lead_;   // This much room precedes the row in `line_`.
  int start_;  // Where the first tap of the first output lies, from the row's first pixel.
  simd::Planes line_;
  simd::Planes phases_;
  std::vector<float*> phase_rows_;
  std::vector<Copy> borders_;
  std::vector<const float*> tap_rows_;
};

}  // namespace weft
