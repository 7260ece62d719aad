// Log densities of points that are stored one row a coordinate.
#pragma once

#include <cstdint>
#include <span>

#include "core/simd/planes.h"

namespace weft::simd {

// Coordinate d of point i is at data[d * pitch + i].
struct Points {
  const float* data;
  std::ptrdiff_t pitch;
  int dimension;
  int count;
};

inline Points AllOf(const Planes& planes) {
  return {.data = planes[0],
          .pitch = planes.pitch(),
          .dimension = planes.rows(),
          .count = planes.columns()};
}

inline constexpr int kMaxDimension = 256;
inline constexpr int kMaxComponents = 32;

enum class Component : std::uint8_t {
  // Kernel: the log density at the mean; the mean; and the lower triangle, row by row, of a matrix
  // that whitens.
  kGaussian,
  // Kernel: the log density at the centre; 1 / sigma^2; and the centre as a point.
  // A point is t, exp|z|, and the cosine and sine of arg z.
  kRiemannian,
};

// `count` kernels of `size` floats each, whose first float includes the log of its weight.
struct Kernels {
  Component kind;
  const float* data;
  int size;
  int count;
};

// Writes the mixture's log density at each point. If given, row k of `shares` gets the posterior
// probability of component k, times the point's weight (null `weights` are all 1).
void MixtureLogDensity(const Kernels& kernels, const Points& points, float* out,
                       const float* weights = nullptr, Planes* shares = nullptr);

// The index of the point with the highest density; the first of them if several tie.
int Likeliest(const Kernels& kernels, const Points& points);

// The sum over points of weight * f(r), with r = own_log_density - the mixture's log density.
// f(r) is r tanh(r / 2) if `bounded_below`, and otherwise r. The count is a multiple of kMaxLanes.
double SumLogRatios(const Kernels& kernels, const Points& points, const float* own_log_density,
                    const float* weights, bool bounded_below);

// Rows t, re, im to Riemannian points.
void ToRiemannianPoints(const Planes& log_tensors, Planes& points);

// The affine-invariant logarithm at `centre` of each Riemannian point, as rows t, re, im.
void TangentVectors(const float* centre, const Points& points, Planes& out);

}  // namespace weft::simd
