#include "core/simd/products.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/simd/products.cc"
#include <hwy/foreach_target.h>

#include "core/simd/common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::simd::HWY_NAMESPACE {
namespace {

template <int kVectors>
HWY_INLINE void ProductColumns(const Planes& left, const Planes& right, int column, Planes& out) {
  for (int row = 0; row < left.rows(); row += kProductRows) {
    Floats sums[kProductRows][kVectors];
    for (auto& of_row : sums) {
      for (Floats& sum : of_row) sum = Splat(0);
    }
    for (int k = 0; k < right.rows(); ++k) {
#pragma GCC unroll 6
      for (int r = 0; r < kProductRows; ++r) {
        for (int v = 0; v < kVectors; ++v)
          sums[r][v] = hn::MulAdd(Splat(left[row + r][k]), Get(right[k] + column + (v * kLanes)),
                                  sums[r][v]);
      }
    }
#pragma GCC unroll 6
    for (int r = 0; r < kProductRows; ++r) {
      for (int v = 0; v < kVectors; ++v) Put(sums[r][v], out[row + r] + column + (v * kLanes));
    }
  }
}

void MatrixProduct(const Planes& left, const Planes& right, Planes& out) {
  // A block has as many sums as there are registers for.
  constexpr int kWide = kLanes == 16 ? 4 : 2;
  int column = 0;
  for (; column + ((kWide - 1) * kLanes) < right.columns(); column += kWide * kLanes)
    ProductColumns<kWide>(left, right, column, out);
  for (; column < right.columns(); column += kLanes) ProductColumns<1>(left, right, column, out);
}

}  // namespace
}  // namespace weft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::simd {

HWY_EXPORT(MatrixProduct);
void MatrixProduct(const Planes& left, const Planes& right, Planes& out) {
  HWY_DYNAMIC_DISPATCH(MatrixProduct)(left, right, out);
}

}  // namespace weft::simd
#endif
