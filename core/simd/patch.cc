#include "core/simd/patch.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/simd/patch.cc"
#include <hwy/foreach_target.h>

#include "core/simd/common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::simd::HWY_NAMESPACE {
namespace {

void PatchDistances(const PatchTarget& target, std::span<const std::uint8_t* const> sources,
                    std::ptrdiff_t pitch, float* out) {
  const hn::Rebind<std::uint8_t, FloatTag> bytes;
  const hn::RebindToSigned<FloatTag> ints;
  for (const std::uint8_t* source : sources) {
    Floats sums[2] = {Splat(0), Splat(0)};
#pragma GCC unroll 8
    for (int y = 0; y < kPatchSide; ++y) {
      for (int x = 0; x < kPatchRow; x += kLanes) {
        const int at = (y * kPatchRow) + x;
        const Floats gap =
            hn::ConvertTo(kF, hn::PromoteTo(ints, hn::LoadU(bytes, source + (y * pitch) + x))) -
            Get(&target.values[at]);
        sums[y % 2] = hn::MulAdd(gap * Get(&target.weights[at]), gap, sums[y % 2]);
      }
    }
    *out++ = Total(sums[0] + sums[1]);
  }
}

}  // namespace
}  // namespace weft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::simd {

HWY_EXPORT(PatchDistances);
void PatchDistances(const PatchTarget& target, std::span<const std::uint8_t* const> sources,
                    std::ptrdiff_t pitch, float* out) {
  HWY_DYNAMIC_DISPATCH(PatchDistances)(target, sources, pitch, out);
}

}  // namespace weft::simd
#endif
