#include "core/signature/tensor_spaces.h"

#include <algorithm>
#include <cmath>

#include "core/models/riemannian_gaussian.h"

namespace weft {
namespace {

// This factor keeps a bound that is found in floats below a divergence that is found in doubles.
constexpr float kRoundingMargin = 0.9999F;

LogTensor TensorOf(const float* row) { return {.t = row[0], .z = {row[1], row[2]}}; }

// Returns half the squared log-Euclidean distance, which the affine-invariant one is never below.
float FlatGap(const float* a, const float* b) {
  const float t = a[0] - b[0], re = a[1] - b[1], im = a[2] - b[2];
  return (t * t) + (re * re) + (im * im);
}

}  // namespace

absl::Status MeanSpace::Derive(float* row) const {
  if (std::abs(TensorOf(row).z) <= RiemannianGaussian::kMaxAnisotropy) return absl::OkStatus();
  return InvalidArgument("the signature's tensor is all but singular");
}

double MeanSpace::Divergence(const float* a, const float* b) const {
  return (metric_ == Metric::kLogEuclidean ? LogEuclideanDistance : AffineInvariantDistance)(
      TensorOf(a), TensorOf(b));
}

void MeanSpace::LowerBounds(const float* query, std::span<const float* const> rows,
                            float* out) const {
  for (const float* row : rows) *out++ = kRoundingMargin * std::sqrt(2 * FlatGap(query, row));
}

absl::Status RiemannianSpace::Derive(float* row) const {
  const auto model = RiemannianGaussian::Unpack(row);
  if (!model) return InvalidArgument("the signature is not a Riemannian Gaussian");
  row[kPrecision] = static_cast<float>(1 / (model->sigma * model->sigma));
  row[kVariance] = static_cast<float>(RiemannianGaussian::MeanSquaredDistance(model->sigma));
  std::ranges::copy(HyperbolicSpread::For(model->sigma), row + kCurve);
  return absl::OkStatus();
}

double RiemannianSpace::Divergence(const float* a, const float* b) const {
  const double gap = double{a[0]} - b[0], apart = HyperbolicDistance(TensorOf(a).z, TensorOf(b).z);
  const auto shift = [&](const float* from, const float* to) {
    return ((gap * gap) + HyperbolicSpread::At(from + kCurve, apart)) * to[kPrecision];
  };
  const double widths =
      (double{a[kVariance]} - b[kVariance]) * (double{b[kPrecision]} - a[kPrecision]) / 2;
  return widths + (shift(a, b) + shift(b, a));
}

void RiemannianSpace::LowerBounds(const float* query, std::span<const float* const> rows,
                                  float* out) const {
  for (const float* row : rows) {
    const float widths =
        (query[kVariance] - row[kVariance]) * (row[kPrecision] - query[kPrecision]) / 2;
    *out++ =
        kRoundingMargin * (widths + (FlatGap(query, row) * (query[kPrecision] + row[kPrecision])));
  }
}

}  // namespace weft
