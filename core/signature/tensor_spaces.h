// Models whose parameters are one tensor, as t, re, im, with or without a dispersion.
#pragma once

#include <cstdint>

#include "core/models/hyperbolic_spread.h"
#include "core/signature/model_space.h"

namespace weft {

enum class Metric : std::uint8_t { kLogEuclidean, kAffineInvariant };

// The space of a field's centre of mass, under its metric's geodesic distance.
class MeanSpace : public ModelSpace {
 public:
  explicit MeanSpace(Metric metric) : metric_(metric) {}

  Measure measure() const override { return Measure::kGeodesic; }
  std::size_t parameter_count() const override { return 3; }
  std::size_t row_size() const override { return 3; }
  absl::Status Derive(float* row) const override;
  double Divergence(const float* a, const float* b) const override;
  void LowerBounds(const float* query, std::span<const float* const> rows,
                   float* out) const override;

 private:
  Metric metric_;
};

// The space of Riemannian Gaussians, whose Jeffrey divergence is found by quadrature. The fourth
// parameter is sigma.
class RiemannianSpace : public ModelSpace {
 public:
  std::size_t parameter_count() const override { return kPrecision; }
  std::size_t row_size() const override { return kCurve + HyperbolicSpread::kTerms; }
  absl::Status Derive(float* row) const override;
  double Divergence(const float* a, const float* b) const override;
  void LowerBounds(const float* query, std::span<const float* const> rows,
                   float* out) const override;

 private:
  // These are where a row holds 1 / sigma^2, E[d^2], and the curve of its HyperbolicSpread.
  static constexpr int kPrecision = 4, kVariance = 5, kCurve = 6;
};

}  // namespace weft
