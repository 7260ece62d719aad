#include "core/simd/tensor.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/simd/tensor.cc"
#include <hwy/foreach_target.h>

#include "core/simd/common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::simd::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats SafeInverse(Floats x) {
  return hn::IfThenElseZero(x > Splat(1e-20F), Splat(1) / x);
}

void GradientProducts(const float* gx, const float* gy, const float* certainty, float floor,
                      int products, Planes& out, int first_row) {
  float* const first = out[first_row];
  const std::ptrdiff_t pitch = out.pitch();
  for (int i = 0, count = out.columns(); i < count; i += kLanes) {
    const Floats weight = certainty == nullptr ? Splat(1) : Get(certainty + i) * Get(certainty + i);
    const auto put = [&](int row, Floats value)
                         HWY_ATTR { Put(value * weight, first + (row * pitch) + i); };
    const Floats x = Get(gx + i), y = Get(gy + i);
    const Floats trace = hn::MulAdd(x, x, y * y), re = hn::MulSub(x, x, y * y), im = (x + x) * y;
    put(kTrace, trace);
    put(kDeviatorRe, re);
    put(kDeviatorIm, im);
    if (products == kAllProducts) {
      const Floats inverse = Splat(1) / (trace + Splat(floor));
      put(kQuarticRe, hn::MulSub(re, re, im * im) * inverse);
      put(kQuarticIm, (re + re) * im * inverse);
      put(kMagnitude, hn::Sqrt(trace));
    }
    if (certainty != nullptr) put(products, Splat(1));
  }
}

void NormaliseGradient(const Planes& mask, Planes& image) {
  for (int i = 0; i < image.columns(); i += kLanes) {
    const Floats inverse = SafeInverse(Get(mask[kSmoothed] + i));
    const Floats level = Get(image[kSmoothed] + i) * inverse;
    for (const Derivative axis : {kAlongX, kAlongY}) {
      const Floats slope = hn::NegMulAdd(level, Get(mask[axis] + i), Get(image[axis] + i));
      Put(slope * inverse, image[axis] + i);
    }
  }
}

void DivideByLastRow(Planes& rows) {
  const int last = rows.rows() - 1;
  for (int i = 0; i < rows.columns(); i += kLanes) {
    const Floats inverse = SafeInverse(Get(rows[last] + i));
    for (int r = 0; r < last; ++r) Put(Get(rows[r] + i) * inverse, rows[r] + i);
  }
}

// A log-tensor in polar form: z = anisotropy * (cos + i sin).
struct PolarLog {
  Floats energy, anisotropy, cos, sin;
};

HWY_INLINE PolarLog LogOf(const Planes& products, int i, Floats floor) {
  const Floats trace = Get(products[kTrace] + i);
  const Floats re = Get(products[kDeviatorRe] + i), im = Get(products[kDeviatorIm] + i);
  const Floats gap = Norm(re, im), half = Splat(0.5F), inverse = SafeInverse(gap);
  const Floats major = hn::Log(kF, hn::MulAdd(trace + gap, half, floor));
  const Floats minor = hn::Log(kF, hn::MulAdd(hn::Max(trace - gap, Splat(0)), half, floor));
  return {(major + minor) * half, (major - minor) * half, re * inverse, im * inverse};
}

void LogTensor(const Planes& products, float floor, float* t, float* re, float* im) {
  for (int i = 0; i < products.columns(); i += kLanes) {
    const PolarLog log = LogOf(products, i, Splat(floor));
    Put(log.energy, t + i);
    Put(log.anisotropy * log.cos, re + i);
    Put(log.anisotropy * log.sin, im + i);
  }
}

void MultiscaleFeatures(std::span<const Planes* const> scales, float floor, Planes& features) {
  const int count = static_cast<int>(scales.size());
  for (int i = 0; i < features.columns(); i += kLanes) {
    Floats last_cos = Splat(0), last_sin = last_cos, last_re = last_cos, last_im = last_cos;
    for (int s = 0; s < count; ++s) {
      const Planes& products = *scales[s];
      const PolarLog log = LogOf(products, i, Splat(floor));
      const Floats inverse = Splat(1) / (Get(products[kTrace] + i) + Splat(2 * floor));
      const Floats re = Get(products[kQuarticRe] + i) * inverse;
      const Floats im = Get(products[kQuarticIm] + i) * inverse;
      const int row = s * kScaleFeatures;
      Put(log.energy, features[row + kEnergy] + i);
      Put(log.anisotropy, features[row + kAnisotropy] + i);
      Put(log.anisotropy * log.cos, features[row + kTwofoldRe] + i);
      Put(log.anisotropy * log.sin, features[row + kTwofoldIm] + i);
      Put(re, features[row + kFourfoldRe] + i);
      Put(im, features[row + kFourfoldIm] + i);
      Put(Get(products[kMagnitude] + i) * hn::Sqrt(inverse), features[row + kDensity] + i);
      if (s > 0) {
        const int pair = (count * kScaleFeatures) + ((s - 1) * kPairFeatures);
        Put(hn::MulAdd(log.cos, last_cos, log.sin * last_sin),
            features[pair + kTwofoldAgreement] + i);
        Put(hn::MulAdd(re, last_re, im * last_im), features[pair + kFourfoldAgreement] + i);
      }
      last_cos = log.cos;
      last_sin = log.sin;
      last_re = re;
      last_im = im;
    }
  }
}

}  // namespace
}  // namespace weft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::simd {

HWY_EXPORT(GradientProducts);
void GradientProducts(const float* gx, const float* gy, const float* certainty, float floor,
                      int products, Planes& out, int first_row) {
  HWY_DYNAMIC_DISPATCH(GradientProducts)(gx, gy, certainty, floor, products, out, first_row);
}

HWY_EXPORT(NormaliseGradient);
void NormaliseGradient(const Planes& mask, Planes& image) {
  HWY_DYNAMIC_DISPATCH(NormaliseGradient)(mask, image);
}

HWY_EXPORT(DivideByLastRow);
void DivideByLastRow(Planes& rows) { HWY_DYNAMIC_DISPATCH(DivideByLastRow)(rows); }

HWY_EXPORT(LogTensor);
void LogTensor(const Planes& products, float floor, float* t, float* re, float* im) {
  HWY_DYNAMIC_DISPATCH(LogTensor)(products, floor, t, re, im);
}

HWY_EXPORT(MultiscaleFeatures);
void MultiscaleFeatures(std::span<const Planes* const> scales, float floor, Planes& features) {
  HWY_DYNAMIC_DISPATCH(MultiscaleFeatures)(scales, floor, features);
}

}  // namespace weft::simd
#endif
