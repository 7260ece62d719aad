#include "core/simd/moments.h"

#include <cstddef>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/simd/moments.cc"
#include <hwy/foreach_target.h>

#include "core/simd/common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::simd::HWY_NAMESPACE {
namespace {

void StageSamples(std::span<const float* const> rows, const float* weights, int offset, int count,
                  const float* shift, Planes& batch, int at) {
  const int dimension = static_cast<int>(rows.size());
  const int padded = Padded(count);
  float* roots = batch[dimension] + at;
  for (int i = 0; i < padded; i += kLanes) {
    const Floats root = weights == nullptr ? Splat(1) : hn::Sqrt(Get(weights + offset + i));
    Put(First(HWY_MAX(count - i, 0), root), roots + i);
  }
  for (int d = 0; d < dimension; ++d) {
    const float* in = rows[d] + offset;
    float* out = batch[d] + at;
    const Floats centre = Splat(shift[d]);
    for (int i = 0; i < padded; i += kLanes) {
      // A bare product would not do, because a sample without weight may hold anything, even NaN.
      const Floats root = Get(roots + i);
      Put(hn::IfThenElseZero(root > Splat(0), (Get(in + i) - centre) * root), out + i);
    }
  }
}

template <bool kOnDiagonal>
HWY_INLINE void AddTile(const float* left, const float* right, std::ptrdiff_t pitch, int count,
                        double* gram, int size) {
  Floats sums[kGramGroup][kGramGroup];
  for (auto& row : sums) {
    for (Floats& sum : row) sum = Splat(0);
  }
  for (int i = 0; i < count; i += kLanes) {
    Floats columns[kGramGroup];
    for (int c = 0; c < kGramGroup; ++c) columns[c] = Get(right + (c * pitch) + i);
    for (int r = 0; r < kGramGroup; ++r) {
      const Floats x = kOnDiagonal ? columns[r] : Get(left + (r * pitch) + i);
      for (int c = 0; c < (kOnDiagonal ? r + 1 : kGramGroup); ++c) {
        sums[r][c] = hn::MulAdd(x, columns[c], sums[r][c]);
      }
    }
  }
#pragma GCC unroll 4
  for (int r = 0; r < kGramGroup; ++r) {
#pragma GCC unroll 4
    for (int c = 0; c < (kOnDiagonal ? r + 1 : kGramGroup); ++c) {
      gram[(r * size) + c] += Total(sums[r][c]);
    }
  }
}

void AddGram(const Planes& batch, int count, double* gram) {
  const int size = batch.rows();
  for (int r = 0; r < size; r += kGramGroup, gram += kGramGroup * size) {
    for (int c = 0; c < r; c += kGramGroup) {
      AddTile<false>(batch[r], batch[c], batch.pitch(), count, gram + c, size);
    }
    AddTile<true>(batch[r], batch[r], batch.pitch(), count, gram + r, size);
  }
}

}  // namespace
}  // namespace weft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::simd {

HWY_EXPORT(StageSamples);
void StageSamples(std::span<const float* const> rows, const float* weights, int offset, int count,
                  const float* shift, Planes& batch, int at) {
  HWY_DYNAMIC_DISPATCH(StageSamples)(rows, weights, offset, count, shift, batch, at);
}

HWY_EXPORT(AddGram);
void AddGram(const Planes& batch, int count, double* gram) {
  HWY_DYNAMIC_DISPATCH(AddGram)(batch, count, gram);
}

}  // namespace weft::simd
#endif
