#include "core/simd/density.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/simd/density.cc"
#include <hwy/foreach_target.h>

#include "core/simd/common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::simd::HWY_NAMESPACE {
namespace {

// The exponential of this is negligible beside 1, and is still a normal float.
constexpr int kMinExponent = -40;

// Highway's Exp gives denormals before it gives 0, and those are slow.
HWY_INLINE Floats ExpOfNegative(Floats x) { return hn::Exp(kF, hn::Max(x, Splat(kMinExponent))); }

// A point's place in the frame of the centre's axis. It lies `distance` away, towards (along,
// across), whose length is sinh(distance).
struct Offset {
  Floats t, along, across, length, distance;
};

HWY_INLINE Offset OffsetFrom(const float* centre, const Points& points, int i) {
  const float* at = points.data + i;
  const Floats grown = Get(at + points.pitch), shrunk = Splat(1) / grown;
  const Floats cos = Get(at + (2 * points.pitch)), sin = Get(at + (3 * points.pitch));
  const Floats half = Splat(0.5F), sinh = (grown - shrunk) * half;
  const Floats dc = cos - Splat(centre[2]), ds = sin - Splat(centre[3]);
  // This is a Lorentz boost of the hyperboloid, arranged so that nothing large cancels.
  const float inverse = 1 / centre[1];
  const Floats radial = hn::MulSub(grown, Splat(inverse), shrunk * Splat(centre[1])) * half;
  const Floats along =
      hn::NegMulAdd(sinh * Splat((centre[1] + inverse) / 4), hn::MulAdd(dc, dc, ds * ds), radial);
  const Floats across = sinh * hn::MulSub(sin, Splat(centre[2]), cos * Splat(centre[3]));
  const Floats squared = hn::MulAdd(along, along, across * across), length = hn::Sqrt(squared);
  return {Get(at) - Splat(centre[0]), along, across, length,
          hn::Log(kF, length + hn::Sqrt(squared + Splat(1)))};
}

// A dimension of 0 is read from the points. A fixed one lets the compiler unroll.
template <int kFixed>
HWY_INLINE Floats GaussianLogDensity(const float* kernel, const Points& points, int i) {
  const int dimension = kFixed > 0 ? kFixed : points.dimension;
  const float* mean = kernel + 1;
  const float* whiten = mean + dimension;
  Floats centred[kFixed > 0 ? kFixed : kMaxDimension];
  Floats squared = Splat(0);
  for (int r = 0; r < dimension; whiten += ++r) {
    centred[r] = Get(points.data + (r * points.pitch) + i) - Splat(mean[r]);
    Floats even = Splat(0), odd = Splat(0);
    int c = 0;
    for (; c < r; c += 2) {
      even = hn::MulAdd(Splat(whiten[c]), centred[c], even);
      odd = hn::MulAdd(Splat(whiten[c + 1]), centred[c + 1], odd);
    }
    const Floats white = c == r ? hn::MulAdd(Splat(whiten[r]), centred[r], even + odd) : even + odd;
    squared = hn::MulAdd(white, white, squared);
  }
  return hn::NegMulAdd(Splat(0.5F), squared, Splat(kernel[0]));
}

HWY_INLINE Floats RiemannianLogDensity(const float* kernel, const Points& points, int i) {
  const Offset offset = OffsetFrom(kernel + 2, points, i);
  return hn::NegMulAdd(Splat(kernel[1]),
                       hn::MulAdd(offset.t, offset.t, offset.distance * offset.distance),
                       Splat(kernel[0]));
}

// Leaves each component's density, relative to the largest, in `terms`, and their sum in `sum`.
HWY_INLINE Floats LogDensityAt(const Kernels& kernels, const Points& points, int i, Floats* terms,
                               Floats& sum) {
  Floats largest = Splat(-3e38F);
  for (int k = 0; k < kernels.count; ++k) {
    const float* kernel = kernels.data + (k * kernels.size);
    if (kernels.kind == Component::kRiemannian) {
      terms[k] = RiemannianLogDensity(kernel, points, i);
    } else {
      terms[k] = points.dimension == 3 ? GaussianLogDensity<3>(kernel, points, i)
                                       : GaussianLogDensity<0>(kernel, points, i);
    }
    largest = hn::Max(largest, terms[k]);
  }
  if (kernels.count == 1) {
    terms[0] = sum = Splat(1);
    return largest;
  }
  sum = Splat(0);
  for (int k = 0; k < kernels.count; ++k) {
    terms[k] = ExpOfNegative(terms[k] - largest);
    sum += terms[k];
  }
  return largest + hn::Log(kF, sum);
}

// This is never inlined, so that a point's log density is the same to the bit whoever asks.
HWY_NOINLINE void MixtureLogDensity(const Kernels& kernels, const Points& points, float* out,
                                    const float* weights, Planes* shares) {
  Floats terms[kMaxComponents], sum;
  for (int i = 0; i < points.count; i += kLanes) {
    Put(LogDensityAt(kernels, points, i, terms, sum), out + i);
    if (shares == nullptr) continue;
    const Floats scale = (weights == nullptr ? Splat(1) : Get(weights + i)) / sum;
    for (int k = 0; k < kernels.count; ++k) Put(terms[k] * scale, (*shares)[k] + i);
  }
}

int Likeliest(const Kernels& kernels, const Points& points) {
  Floats terms[kMaxComponents], sum;
  Floats best = Splat(-3e38F), where = Splat(0), index = hn::Iota(kF, 0);
  for (int i = 0; i < points.count; i += kLanes, index += Splat(kLanes)) {
    const Floats density = LogDensityAt(kernels, points, i, terms, sum);
    const auto better = hn::And(density > best, index < Splat(static_cast<float>(points.count)));
    best = hn::IfThenElse(better, density, best);
    where = hn::IfThenElse(better, index, where);
  }
  return static_cast<int>(hn::GetLane(
      hn::MinOfLanes(kF, hn::IfThenElse(best == hn::MaxOfLanes(kF, best), where, Splat(3e38F)))));
}

double SumLogRatios(const Kernels& kernels, const Points& points, const float* own_log_density,
                    const float* weights, bool bounded_below) {
  constexpr int kChunk = 256;
  std::array<float, kChunk> other;
  double total = 0;
  for (int start = 0; start < points.count; start += kChunk) {
    Points chunk = points;
    chunk.data += start;
    chunk.count = HWY_MIN(kChunk, points.count - start);
    HWY_NAMESPACE::MixtureLogDensity(kernels, chunk, other.data(), nullptr, nullptr);
    Floats sum = Splat(0);
    for (int i = 0; i < chunk.count; i += kLanes) {
      Floats ratio = Get(own_log_density + start + i) - Get(other.data() + i);
      if (bounded_below) {
        const Floats size = hn::Abs(ratio), fall = ExpOfNegative(hn::Neg(size));
        ratio = size * hn::Abs(Splat(1) - fall) / (Splat(1) + fall);
      }
      sum = hn::MulAdd(ratio, Get(weights + start + i), sum);
    }
    total += Total(sum);
  }
  return total;
}

void ToRiemannianPoints(const Planes& log_tensors, Planes& points) {
  // Below this a tensor is isotropic and has no direction, so it is given the angle 0.
  constexpr float kMinRadius = 1e-15F;
  for (int i = 0; i < points.columns(); i += kLanes) {
    const Floats re = Get(log_tensors[1] + i), im = Get(log_tensors[2] + i), radius = Norm(re, im);
    const auto turned = radius > Splat(kMinRadius);
    Put(Get(log_tensors[0] + i), points[0] + i);
    Put(hn::Exp(kF, radius), points[1] + i);
    Put(hn::IfThenElse(turned, re / radius, Splat(1)), points[2] + i);
    Put(hn::IfThenElseZero(turned, im / radius), points[3] + i);
  }
}

void TangentVectors(const float* centre, const Points& points, Planes& out) {
  // For a shorter offset, distance / sinh(distance) is all but 1, and the division is inaccurate.
  constexpr float kShortLength = 1e-2F;
  const Floats cos = Splat(centre[2]), sin = Splat(centre[3]);
  for (int i = 0; i < points.count; i += kLanes) {
    const Offset offset = OffsetFrom(centre, points, i);
    const Floats scale = hn::IfThenElse(offset.length > Splat(kShortLength),
                                        offset.distance / offset.length, Splat(1));
    Put(offset.t, out[0] + i);
    Put(hn::MulSub(offset.along, cos, offset.across * sin) * scale, out[1] + i);
    Put(hn::MulAdd(offset.along, sin, offset.across * cos) * scale, out[2] + i);
  }
}

}  // namespace
}  // namespace weft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::simd {

HWY_EXPORT(MixtureLogDensity);
void MixtureLogDensity(const Kernels& kernels, const Points& points, float* out,
                       const float* weights, Planes* shares) {
  HWY_DYNAMIC_DISPATCH(MixtureLogDensity)(kernels, points, out, weights, shares);
}

HWY_EXPORT(Likeliest);
int Likeliest(const Kernels& kernels, const Points& points) {
  return HWY_DYNAMIC_DISPATCH(Likeliest)(kernels, points);
}

HWY_EXPORT(SumLogRatios);
double SumLogRatios(const Kernels& kernels, const Points& points, const float* own_log_density,
                    const float* weights, bool bounded_below) {
  return HWY_DYNAMIC_DISPATCH(SumLogRatios)(kernels, points, own_log_density, weights,
                                            bounded_below);
}

HWY_EXPORT(ToRiemannianPoints);
void ToRiemannianPoints(const Planes& log_tensors, Planes& points) {
  HWY_DYNAMIC_DISPATCH(ToRiemannianPoints)(log_tensors, points);
}

HWY_EXPORT(TangentVectors);
void TangentVectors(const float* centre, const Points& points, Planes& out) {
  HWY_DYNAMIC_DISPATCH(TangentVectors)(centre, points, out);
}

}  // namespace weft::simd
#endif
