#include "core/simd/powers.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/simd/powers.cc"
#include <hwy/foreach_target.h>

#include "core/simd/common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::simd::HWY_NAMESPACE {
namespace {

void LogMagnitudes(const float* re, const float* im, float floor, int count, float* out) {
  for (int i = 0; i < count; i += kLanes) {
    const Floats x = Get(re + i), y = im == nullptr ? Splat(0) : Get(im + i);
    Put(Splat(0.5F) * hn::Log(kF, hn::MulAdd(x, x, hn::MulAdd(y, y, Splat(floor * floor)))),
        out + i);
  }
}

std::array<double, 3> PowerMeans(const float* logs, int count, float shift, float power) {
  // A run is short enough to sum in floats.
  constexpr int kRun = 2048;
  // This keeps each term, and the sum of a run, within the range of normal floats.
  constexpr int kMaxExponent = 60;
  std::array<double, 3> means{};
  for (int start = 0; start < count; start += kRun) {
    Floats zeroth = Splat(0), first = zeroth, second = zeroth;
    for (int i = start; i < HWY_MIN(start + kRun, count); i += kLanes) {
      const Floats u = First(count - i, Get(logs + i) - Splat(shift));
      const Floats term = First(
          count - i,
          hn::Exp(kF, hn::Clamp(u * Splat(power), Splat(-kMaxExponent), Splat(kMaxExponent))));
      zeroth += term;
      first = hn::MulAdd(term, u, first);
      second = hn::MulAdd(term * u, u, second);
    }
    means = {means[0] + (double{Total(zeroth)} / count), means[1] + (double{Total(first)} / count),
             means[2] + (double{Total(second)} / count)};
  }
  return means;
}

void LookUp(const float* logs, const float* signs, int count, const float* table, int size,
            float first, float step, float* out) {
  const hn::RebindToSigned<FloatTag> ints;
  for (int i = 0; i < count; i += kLanes) {
    const Floats place =
        hn::Clamp(First(count - i, (Get(logs + i) - Splat(first)) * Splat(1 / step)), Splat(0),
                  Splat(static_cast<float>(size - 2)));
    const auto index = hn::ConvertTo(ints, place);
    const Floats below = hn::GatherIndex(kF, table, index),
                 above = hn::GatherIndex(kF, table + 1, index);
    const Floats value = hn::MulAdd(place - hn::ConvertTo(kF, index), above - below, below);
    Put(signs == nullptr ? value : hn::CopySign(value, Get(signs + i)), out + i);
  }
}

}  // namespace
}  // namespace weft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::simd {

HWY_EXPORT(LogMagnitudes);
void LogMagnitudes(const float* re, const float* im, float floor, int count, float* out) {
  HWY_DYNAMIC_DISPATCH(LogMagnitudes)(re, im, floor, count, out);
}

HWY_EXPORT(PowerMeans);
std::array<double, 3> PowerMeans(const float* logs, int count, float shift, float power) {
  return HWY_DYNAMIC_DISPATCH(PowerMeans)(logs, count, shift, power);
}

HWY_EXPORT(LookUp);
void LookUp(const float* logs, const float* signs, int count, const float* table, int size,
            float first, float step, float* out) {
  HWY_DYNAMIC_DISPATCH(LookUp)(logs, signs, count, table, size, first, step, out);
}

}  // namespace weft::simd
#endif
