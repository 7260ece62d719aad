#include "core/simd/sketch.h"

#include <array>
#include <cstddef>

#include <hwy/cache_control.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/simd/sketch.cc"
#include <hwy/foreach_target.h>

#include "core/simd/common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::simd::HWY_NAMESPACE {
namespace {

HWY_INLINE Floats Decode(const std::int16_t* codes) {
  return hn::ConvertTo(kF, hn::PromoteTo(hn::RebindToSigned<FloatTag>(),
                                         hn::LoadU(hn::Rebind<std::int16_t, FloatTag>(), codes)));
}

std::uint32_t PanelWithin(const float* query, const std::int16_t* panel, float limit) {
  std::uint32_t within = 0;
  for (int i = 0; i < kPanel; i += kLanes) {
    Floats sum = Splat(0);
    for (int d = 0; d < kHead; ++d) {
      const Floats gap = Decode(panel + (d * kPanel) + i) - Splat(query[d]);
      sum = hn::MulAdd(gap, gap, sum);
    }
    std::array<std::uint8_t, 8> bits{};
    hn::StoreMaskBits(kF, sum <= Splat(limit), bits.data());
    within |= static_cast<std::uint32_t>(bits[0] | (bits[1] << 8)) << i;
  }
  return within;
}

void BoxDistances(const float* query, const std::int16_t* low, const std::int16_t* high, int panels,
                  float* out) {
  for (; panels > 0; --panels, low += kHead * kPanel, high += kHead * kPanel, out += kPanel) {
    for (int i = 0; i < kPanel; i += kLanes) {
      Floats sum = Splat(0);
      for (int d = 0; d < kHead; ++d) {
        const Floats x = Splat(query[d]);
        const Floats gap = x - hn::Min(hn::Max(x, Decode(low + (d * kPanel) + i)),
                                       Decode(high + (d * kPanel) + i));
        sum = hn::MulAdd(gap, gap, sum);
      }
      Put(sum, out + i);
    }
  }
}

void CodeDistances(const float* query, const std::int16_t* codes, int size,
                   std::span<const std::uint32_t> chosen, float* out) {
  // The chosen sketches are scattered in memory, so they are prefetched this many ahead.
  constexpr std::size_t kAhead = 12;
  // A cache line of 64 bytes holds this many 16-bit codes.
  constexpr int kCodesPerCacheLine = 32;
  const auto at = [&](std::size_t i) { return codes + (std::size_t{chosen[i]} * size); };
  for (std::size_t i = 0; i < chosen.size(); ++i) {
    for (int d = 0; i + kAhead < chosen.size() && d < size; d += kCodesPerCacheLine)
      hwy::Prefetch(at(i + kAhead) + d);
    Floats sum = Splat(0);
    for (int d = 0; d < size; d += kLanes) {
      const Floats gap = Decode(at(i) + d) - Get(query + d);
      sum = hn::MulAdd(gap, gap, sum);
    }
    out[i] = Total(sum);
  }
}

}  // namespace
}  // namespace weft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::simd {

HWY_EXPORT(PanelWithin);
std::uint32_t PanelWithin(const float* query, const std::int16_t* panel, float limit) {
  return HWY_DYNAMIC_DISPATCH(PanelWithin)(query, panel, limit);
}

HWY_EXPORT(BoxDistances);
void BoxDistances(const float* query, const std::int16_t* low, const std::int16_t* high, int panels,
                  float* out) {
  HWY_DYNAMIC_DISPATCH(BoxDistances)(query, low, high, panels, out);
}

HWY_EXPORT(CodeDistances);
void CodeDistances(const float* query, const std::int16_t* codes, int size,
                   std::span<const std::uint32_t> chosen, float* out) {
  HWY_DYNAMIC_DISPATCH(CodeDistances)(query, codes, size, chosen, out);
}

}  // namespace weft::simd
#endif
