// Log densities of points that are stored one row a coordinate.
#pragma once

#include <cstdint>
#include <span>

#include "core/simd/planes.h"

namespace weft::simd {

// A view of points, in which coordinate d of point i is at data[d * pitch + i].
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

// No mixture may exceed these limits, because the kernels work in arrays of fixed size.
inline constexpr int kMaxDimension = 256;
inline constexpr int kMaxComponents = 32;

// The kinds of density. A component's kernel is the floats that its density is evaluated from.
enum class Component : std::uint8_t {
  // The kernel is the log density at the mean, then the mean, then the lower triangle, row by row,
  // of a matrix that whitens.
  kGaussian,
  // The kernel is the log density at the centre, then 1 / sigma^2, then the centre as a point. A
  // Riemannian point is t, exp|z|, and the cosine and sine of arg z.
  kRiemannian,
};

// A view of a mixture as `count` kernels of `size` floats each. The first float of each includes
// the log of its weight.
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

// Returns the index of the point with the highest density, or the first of them if several tie.
int Likeliest(const Kernels& kernels, const Points& points);

// Returns the sum over points of weight * f(r), with r = own_log_density - the mixture's log
// density. f(r) is r tanh(r / 2) if `bounded_below`, and otherwise r. The number of points must be
// a multiple of kMaxLanes.
double SumLogRatios(const Kernels& kernels, const Points& points, const float* own_log_density,
                    const float* weights, bool bounded_below);

// Converts the three rows t, re, im to the four rows of Riemannian points.
void ToRiemannianPoints(const Planes& log_tensors, Planes& points);

// Writes the affine-invariant logarithm at `centre` of each Riemannian point, as rows t, re, im.
void TangentVectors(const float* centre, const Points& points, Planes& out);

}  // namespace weft::simd
