#include "core/tensor/gradient.h"

#include "core/simd/filter.h"
#include "core/simd/tensor.h"

namespace weft {

GradientFilter::GradientFilter(const simd::Planes& plane, double sigma, int stride, double gain)
    : plane_(plane),
      columns_(Grid::Centred(plane.columns(), stride)),
      rows_(Grid::Centred(plane.rows(), stride)),
      bell_x_(Taps::Bell(sigma, columns_)),
      slope_x_(Taps::Slope(sigma, columns_, gain)),
      bell_y_(Taps::Bell(sigma, rows_)),
      slope_y_(Taps::Slope(sigma, rows_, gain)),
      smoothed_in_y_(columns_, bell_x_),
      derived_in_y_(columns_, bell_x_),
      window_(bell_y_.weights.size()),
      out_(simd::kDerivatives, columns_.count) {}

simd::Planes& GradientFilter::Row(int y, bool with_smoothed) {
  int source = bell_y_.first + (y * rows_.stride);
  for (const float*& row : window_) row = plane_[Mirror(source++, rows_.extent)];
  simd::WeightedSumPair(window_, 0, bell_y_.weights.data(), slope_y_.weights.data(),
                        columns_.extent, smoothed_in_y_.input(), derived_in_y_.input());
  smoothed_in_y_.Load();
  derived_in_y_.Load();
  smoothed_in_y_.Apply(slope_x_, out_[simd::kAlongX]);
  derived_in_y_.Apply(bell_x_, out_[simd::kAlongY]);
  if (with_smoothed) smoothed_in_y_.Apply(bell_x_, out_[simd::kSmoothed]);
  return out_;
}

}  // namespace weft
