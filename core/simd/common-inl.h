// What every Highway kernel file shares. Include it after <hwy/foreach_target.h>.

// Highway compiles this once per target, so the guard toggles.
#if defined(WEFT_CORE_SIMD_COMMON_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef WEFT_CORE_SIMD_COMMON_INL_H_
#undef WEFT_CORE_SIMD_COMMON_INL_H_
#else
#define WEFT_CORE_SIMD_COMMON_INL_H_
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include "core/simd/planes.h"

HWY_BEFORE_NAMESPACE();
namespace weft::simd::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using FloatTag = hn::CappedTag<float, kMaxLanes>;
using Floats = hn::Vec<FloatTag>;
constexpr FloatTag kF;
constexpr int kLanes = static_cast<int>(hn::MaxLanes(kF));

HWY_INLINE Floats Splat(float value) { return hn::Set(kF, value); }
HWY_INLINE Floats Get(const float* from) { return hn::LoadU(kF, from); }
HWY_INLINE void Put(Floats value, float* to) { hn::StoreU(value, kF, to); }
HWY_INLINE float Total(Floats value) { return hn::GetLane(hn::SumOfLanes(kF, value)); }
HWY_INLINE Floats Norm(Floats x, Floats y) { return hn::Sqrt(hn::MulAdd(x, x, y * y)); }

// Returns `value` in the first `count` lanes, and zero in the rest.
HWY_INLINE Floats First(int count, Floats value) {
  return hn::IfThenElseZero(hn::FirstN(kF, HWY_MIN(count, kLanes)), value);
}

}  // namespace weft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
