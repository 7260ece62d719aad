#include "core/simd/tensor.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/simd/tensor.cc"
#include <hwy/foreach_target.h>

#include "core/simd/common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::simd::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats SafeInverse(Floats x) {
  // Anything smaller counts as 0, so that no inverse overflows.
  constexpr float kMinDivisor = 1e-20F;
  return hn::IfThenElseZero(x > Splat(kMinDivisor), Splat(1) / x);
}

template <int kProducts, bool kWeighted>
HWY_INLINE void Products(std::span<const Planes* const> planes, const float* certainty, float floor,
                         Planes& out, int first_row) {
  float* const first = out[first_row];
  const Planes& grey = *planes[0];
  const float* const derivatives = grey[0];
  const std::ptrdiff_t pitch = out.pitch(), in_pitch = grey.pitch();
  for (int i = 0, count = out.columns(); i < count; i += kLanes) {
    const Floats weight = kWeighted ? Get(certainty + i) * Get(certainty + i) : Splat(1);
    const auto get = [&](int row) HWY_ATTR { return Get(derivatives + (row * in_pitch) + i); };
    const auto put = [&](int row, Floats value) HWY_ATTR {
      Put(kWeighted ? value * weight : value, first + (row * pitch) + i);
    };
    const Floats x = get(kAlongX), y = get(kAlongY);
    const Floats trace = hn::MulAdd(x, x, y * y), re = hn::MulSub(x, x, y * y), im = (x + x) * y;
    put(kTrace, trace);
    put(kDeviatorRe, re);
    put(kDeviatorIm, im);
    if constexpr (kProducts >= kGradientProducts) {
      const Floats inverse = Splat(1) / (trace + Splat(floor));
      put(kQuarticRe, hn::MulSub(re, re, im * im) * inverse);
      put(kQuarticIm, (re + re) * im * inverse);
      put(kMagnitude, hn::Sqrt(trace));
    }
    if constexpr (kProducts >= kCurvatureProducts) {
      const Floats xx = get(kAlongXX), yy = get(kAlongYY), xy = get(kAlongXY);
      const Floats laplacian = xx + yy, stretch = xx - yy, shear = xy + xy;
      put(kBlob, laplacian * laplacian);
      put(kSignedBlob, laplacian * hn::Abs(laplacian));
      put(kSaddle, hn::MulAdd(stretch, stretch, shear * shear));
    }
    for (int c = 1, row = kRedTrace; row < kProducts; ++c, row += 2) {
      const Floats u = Get((*planes[c])[kAlongX] + i), v = Get((*planes[c])[kAlongY] + i);
      put(row, hn::MulAdd(u, u, v * v));
      put(row + 1, hn::MulAdd(u, x, v * y));
    }
    if constexpr (kWeighted) put(kProducts, Splat(1));
  }
}

template <int kProducts>
void ProductsOfAnyWeight(std::span<const Planes* const> planes, const float* certainty, float floor,
                         Planes& out, int first_row) {
  certainty == nullptr ? Products<kProducts, false>(planes, certainty, floor, out, first_row)
                       : Products<kProducts, true>(planes, certainty, floor, out, first_row);
}

void GradientProducts(std::span<const Planes* const> planes, const float* certainty, float floor,
                      int products, Planes& out, int first_row) {
  const auto kernel = products == kTensorProducts     ? ProductsOfAnyWeight<kTensorProducts>
                      : products == kGradientProducts ? ProductsOfAnyWeight<kGradientProducts>
                      : products == kColourProducts   ? ProductsOfAnyWeight<kColourProducts>
                                                      : ProductsOfAnyWeight<kCurvatureProducts>;
  kernel(planes, certainty, floor, out, first_row);
}

// This applies the quotient rule.
void NormaliseDerivatives(const Planes& mask, bool with_curvature, Planes& image) {
  for (int i = 0; i < image.columns(); i += kLanes) {
    const Floats inverse = SafeInverse(Get(mask[kSmoothed] + i));
    const Floats level = Get(image[kSmoothed] + i) * inverse;
    const auto normalise = [&](Derivative row, Floats lower_orders) HWY_ATTR {
      const Floats own = hn::NegMulAdd(level, Get(mask[row] + i), Get(image[row] + i));
      Put((own - lower_orders) * inverse, image[row] + i);
      return Get(image[row] + i);
    };
    const Floats x = normalise(kAlongX, Splat(0)), y = normalise(kAlongY, Splat(0));
    if (!with_curvature) continue;
    const Floats mask_x = Get(mask[kAlongX] + i), mask_y = Get(mask[kAlongY] + i);
    normalise(kAlongXX, (x + x) * mask_x);
    normalise(kAlongYY, (y + y) * mask_y);
    normalise(kAlongXY, hn::MulAdd(x, mask_y, y * mask_x));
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
      const Floats cos4 = hn::MulSub(log.cos, log.cos, log.sin * log.sin);
      Put(hn::MulAdd(re, cos4, (im + im) * log.cos * log.sin), features[row + kSquareness] + i);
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

void CurvatureFeatures(const Planes& products, float floor, Planes& features, int first_row) {
  for (int i = 0; i < features.columns(); i += kLanes) {
    const auto energy = [&](Product row)
                            HWY_ATTR { return Get(products[row] + i) + Splat(2 * floor); };
    const Floats trace = energy(kTrace), blob = energy(kBlob), saddle = energy(kSaddle);
    Put(Get(products[kSignedBlob] + i) / (blob + trace), features[first_row + kPolarity] + i);
    Put((blob - saddle) / (blob + saddle), features[first_row + kRoundness] + i);
    Put(hn::Log(kF, blob / trace), features[first_row + kSharpness] + i);
  }
}

void ColourFeatures(const Planes& products, Planes& features, int first_row) {
  // This is the energy that rounding and JPEG leave in a flat colour.
  constexpr float kNoise = 0.1F;
  for (int from = kRedTrace; from < kColourProducts; from += 2, first_row += kColourFeatures) {
    for (int i = 0; i < features.columns(); i += kLanes) {
      const Floats energy = Get(products[from] + i);
      const Floats inverse = Splat(1) / (energy + Get(products[kTrace] + i) + Splat(kNoise));
      Put(hn::Log(kF, hn::MulAdd(energy, Splat(1 / kNoise), Splat(1))),
          features[first_row + kColourEnergy] + i);
      Put(hn::Sqrt(energy * inverse), features[first_row + kColourShare] + i);
      Put(Get(products[from + 1] + i) * inverse, features[first_row + kColourSlope] + i);
    }
  }
}

}  // namespace
}  // namespace weft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::simd {

HWY_EXPORT(GradientProducts);
void GradientProducts(std::span<const Planes* const> planes, const float* certainty, float floor,
                      int products, Planes& out, int first_row) {
  HWY_DYNAMIC_DISPATCH(GradientProducts)(planes, certainty, floor, products, out, first_row);
}

HWY_EXPORT(NormaliseDerivatives);
void NormaliseDerivatives(const Planes& mask, bool with_curvature, Planes& image) {
  HWY_DYNAMIC_DISPATCH(NormaliseDerivatives)(mask, with_curvature, image);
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

HWY_EXPORT(CurvatureFeatures);
void CurvatureFeatures(const Planes& products, float floor, Planes& features, int first_row) {
  HWY_DYNAMIC_DISPATCH(CurvatureFeatures)(products, floor, features, first_row);
}

HWY_EXPORT(ColourFeatures);
void ColourFeatures(const Planes& products, Planes& features, int first_row) {
  HWY_DYNAMIC_DISPATCH(ColourFeatures)(products, features, first_row);
}

}  // namespace weft::simd
#endif
