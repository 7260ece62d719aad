#include "core/simd/jeffrey.h"

#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/simd/jeffrey.cc"
#include <hwy/foreach_target.h>

#include "core/simd/common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace weft::simd::HWY_NAMESPACE {
namespace {

template <typename Real, int kWidth>
HWY_INLINE Real Jeffrey(const GaussianLayout& layout, const float* a, const float* b) {
  const hn::CappedTag<Real, kWidth> d;
  constexpr int kStep = static_cast<int>(hn::MaxLanes(d));
  const auto get = [d](const float* from) HWY_ATTR {
    if constexpr (std::is_same_v<Real, float>) {
      return hn::LoadU(d, from);
    } else {
      return hn::PromoteTo(d, hn::LoadU(hn::Rebind<float, decltype(d)>(), from));
    }
  };
  const auto first = [d](int count, auto value) HWY_ATTR {
    return hn::IfThenElseZero(hn::FirstN(d, HWY_MIN(count, kStep)), value);
  };

  int precision = layout.means + layout.triangles;
  auto spread = hn::Zero(d);
  for (int i = 0; i < layout.triangles; i += kStep) {
    const auto covariances = get(b + layout.means + i) - get(a + layout.means + i);
    const auto precisions = get(a + precision + i) - get(b + precision + i);
    spread = hn::MulAdd(first(layout.triangles - i, precisions), covariances, spread);
  }

  auto shift = hn::Zero(d);
  int row = 0;
  for (const int dimension : layout.dimensions) {
    for (int length = dimension; length > 0; precision += length--, ++row) {
      auto sum = hn::Zero(d);
      for (int i = 0; i < length; i += kStep) {
        const auto precisions = get(a + precision + i) + get(b + precision + i);
        sum = hn::MulAdd(first(length - i, precisions), get(a + row + i) - get(b + row + i), sum);
      }
      shift = hn::MulAdd(hn::Set(d, Real{a[row]} - Real{b[row]}), sum, shift);
    }
  }
  return hn::GetLane(hn::SumOfLanes(d, spread + shift));
}

// A 3 x 3 model would leave most of a wide vector empty.
constexpr int kNarrow = 4;

int ScanLanes(const GaussianLayout& layout) {
  return layout.means <= kNarrow ? HWY_MIN(kNarrow, kLanes) : kLanes;
}

void JeffreyScan(const GaussianLayout& layout, const float* query,
                 std::span<const float* const> rows, float* out) {
  const bool narrow = layout.means <= kNarrow;
  for (const float* row : rows) {
    *out++ = narrow ? Jeffrey<float, kNarrow>(layout, query, row)
                    : Jeffrey<float, kMaxLanes>(layout, query, row);
  }
}

double JeffreyExact(const GaussianLayout& layout, const float* a, const float* b) {
  return Jeffrey<double, kMaxLanes>(layout, a, b);
}

}  // namespace
}  // namespace weft::simd::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace weft::simd {

HWY_EXPORT(JeffreyScan);
void JeffreyScan(const GaussianLayout& layout, const float* query,
                 std::span<const float* const> rows, float* out) {
  HWY_DYNAMIC_DISPATCH(JeffreyScan)(layout, query, rows, out);
}

HWY_EXPORT(ScanLanes);
int ScanLanes(const GaussianLayout& layout) { return HWY_DYNAMIC_DISPATCH(ScanLanes)(layout); }

HWY_EXPORT(JeffreyExact);
double JeffreyExact(const GaussianLayout& layout, const float* a, const float* b) {
  return HWY_DYNAMIC_DISPATCH(JeffreyExact)(layout, a, b);
}

}  // namespace weft::simd
#endif
