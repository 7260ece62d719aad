#include "core/simd/filter.h"

#include <array>
#include <cstddef>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/simd/filter.cc"
#include <hwy/foreach_target.h>

#include "core/simd/common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::simd::HWY_NAMESPACE {
namespace {

// Several vectors at once hide the latency of the multiply-add chain.
template <int kVectors, std::size_t kSums>
HWY_INLINE void SumBlock(std::span<const float* const> rows, int offset,
                         const std::array<const float*, kSums>& weights,
                         const std::array<float*, kSums>& out, int at) {
  Floats sums[kSums][kVectors];
  for (auto& sum : sums) {
    for (Floats& vector : sum) vector = Splat(0);
  }
  for (std::size_t k = 0; k < rows.size(); ++k) {
    const float* row = rows[k] + offset + at;
    for (int v = 0; v < kVectors; ++v) {
      const Floats x = Get(row + (v * kLanes));
      for (std::size_t s = 0; s < kSums; ++s) {
        sums[s][v] = hn::MulAdd(Splat(weights[s][k]), x, sums[s][v]);
      }
    }
  }
  for (std::size_t s = 0; s < kSums; ++s) {
    for (int v = 0; v < kVectors; ++v) Put(sums[s][v], out[s] + at + (v * kLanes));
  }
}

template <std::size_t kSums>
HWY_INLINE void Sums(std::span<const float* const> rows, int offset,
                     const std::array<const float*, kSums>& weights, int count,
                     const std::array<float*, kSums>& out) {
  constexpr int kWide = 8 / kSums;
  int at = 0;
  const auto fits = [&](int vectors) { return at + ((vectors - 1) * kLanes) < count; };
  for (; fits(kWide); at += kWide * kLanes) SumBlock<kWide>(rows, offset, weights, out, at);
  for (; fits(4); at += 4 * kLanes) SumBlock<4>(rows, offset, weights, out, at);
  for (; fits(2); at += 2 * kLanes) SumBlock<2>(rows, offset, weights, out, at);
  if (fits(1)) SumBlock<1>(rows, offset, weights, out, at);
}

void WeightedSum(std::span<const float* const> rows, int offset, const float* weights, int count,
                 float* out) {
  Sums<1>(rows, offset, {weights}, count, {out});
}

void WeightedSumPair(std::span<const float* const> rows, int offset, const float* weights_a,
                     const float* weights_b, int count, float* out_a, float* out_b) {
  Sums<2>(rows, offset, {weights_a, weights_b}, count, {out_a, out_b});
}

void Deinterleave(const float* in, int count, std::span<float* const> phases) {
  const int stride = static_cast<int>(phases.size());
#if HWY_TARGET != HWY_SCALAR
  const auto even = [](Floats low, Floats high) HWY_ATTR { return hn::ConcatEven(kF, high, low); };
  const auto odd = [](Floats low, Floats high) HWY_ATTR { return hn::ConcatOdd(kF, high, low); };
  if (stride == 2) {
    for (int i = 0; i < count; i += kLanes, in += 2 * kLanes) {
      const Floats low = Get(in), high = Get(in + kLanes);
      Put(even(low, high), phases[0] + i);
      Put(odd(low, high), phases[1] + i);
    }
    return;
  }
  if (stride == 4) {
    for (int i = 0; i < count; i += kLanes, in += 4 * kLanes) {
      const Floats a = Get(in), b = Get(in + kLanes);
      const Floats c = Get(in + (2 * kLanes)), d = Get(in + (3 * kLanes));
      Put(even(even(a, b), even(c, d)), phases[0] + i);
      Put(even(odd(a, b), odd(c, d)), phases[1] + i);
      Put(odd(even(a, b), even(c, d)), phases[2] + i);
      Put(odd(odd(a, b), odd(c, d)), phases[3] + i);
    }
    return;
  }
#endif
  const hn::RebindToSigned<FloatTag> ints;
  const auto steps = hn::Iota(ints, 0) * hn::Set(ints, stride);
  for (int i = 0; i < count; i += kLanes, in += stride * kLanes) {
    for (int p = 0; p < stride; ++p) Put(hn::GatherIndex(kF, in + p, steps), phases[p] + i);
  }
}

}  // namespace
}  // namespace weft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::simd {

HWY_EXPORT(WeightedSum);
void WeightedSum(std::span<const float* const> rows, int offset, const float* weights, int count,
                 float* out) {
  HWY_DYNAMIC_DISPATCH(WeightedSum)(rows, offset, weights, count, out);
}

HWY_EXPORT(WeightedSumPair);
void WeightedSumPair(std::span<const float* const> rows, int offset, const float* weights_a,
                     const float* weights_b, int count, float* out_a, float* out_b) {
  HWY_DYNAMIC_DISPATCH(WeightedSumPair)(rows, offset, weights_a, weights_b, count, out_a, out_b);
}

HWY_EXPORT(Deinterleave);
void Deinterleave(const float* in, int count, std::span<float* const> phases) {
  HWY_DYNAMIC_DISPATCH(Deinterleave)(in, count, phases);
}

}  // namespace weft::simd
#endif
