#include "core/simd/colour.h"

#include <algorithm>
#include <array>
#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/simd/colour.cc"
#include <hwy/foreach_target.h>

#include "core/simd/common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::simd::HWY_NAMESPACE {
namespace {

template <typename Sample>
HWY_INLINE void ConvertVector(const Sample* pixels, int channels, const OpponentRows& out, int at) {
  const hn::Rebind<Sample, FloatTag> samples;
  const auto widen = [](auto narrow) HWY_ATTR {
    if constexpr (std::is_same_v<Sample, float>) {
      return narrow;
    } else {
      return hn::ConvertTo(kF, hn::PromoteTo(hn::RebindToSigned<FloatTag>(), narrow));
    }
  };
  if (channels == 1) {
    Put(widen(hn::LoadU(samples, pixels)), out.grey + at);
    return;
  }
  hn::Vec<decltype(samples)> b, g, r;
  hn::LoadInterleaved3(samples, pixels, b, g, r);
  // These are the weights of Rec. 601.
  constexpr float kLumaRed = 0.299F;
  constexpr float kLumaBlue = 0.114F;
  // Luma is written as offsets from green, so that a grey pixel keeps its value exactly.
  const Floats green = widen(g), red = widen(r) - green, blue = widen(b) - green;
  Put(hn::MulAdd(Splat(kLumaRed), red, hn::MulAdd(Splat(kLumaBlue), blue, green)), out.grey + at);
  Put(red, out.red_green + at);
  Put(hn::MulSub(Splat(0.5F), red, blue), out.yellow_blue + at);
}

template <typename Sample>
HWY_INLINE void Convert(const Sample* pixels, int channels, int count, const OpponentRows& out) {
  int at = 0;
  for (; at + kLanes <= count; at += kLanes) {
    ConvertVector(pixels + (at * channels), channels, out, at);
  }
  if (at == count) return;
  std::array<Sample, 3 * kMaxLanes> tail{};
  std::copy(pixels + (at * channels), pixels + (count * channels), tail.begin());
  ConvertVector(tail.data(), channels, out, at);
}

void BytesToOpponent(const std::uint8_t* pixels, int channels, int count, const OpponentRows& out) {
  Convert(pixels, channels, count, out);
}

void FloatsToOpponent(const float* pixels, int channels, int count, const OpponentRows& out) {
  Convert(pixels, channels, count, out);
}

}  // namespace
}  // namespace weft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::simd {

HWY_EXPORT(BytesToOpponent);
void ToOpponent(const std::uint8_t* pixels, int channels, int count, const OpponentRows& out) {
  HWY_DYNAMIC_DISPATCH(BytesToOpponent)(pixels, channels, count, out);
}

HWY_EXPORT(FloatsToOpponent);
void ToOpponent(const float* pixels, int channels, int count, const OpponentRows& out) {
  HWY_DYNAMIC_DISPATCH(FloatsToOpponent)(pixels, channels, count, out);
}

}  // namespace weft::simd
#endif
