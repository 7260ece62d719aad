#include "core/tensor/gradient.h"

#include "core/simd/filter.h"
#include "core/simd/tensor.h"

namespace weft {

GradientFilter::GradientFilter(const simd::Planes& plane, const GradientOptions& options)
    : plane_(plane),
      with_smoothed_(options.with_smoothed),
      columns_(Grid::Centred(plane.columns(), options.stride)),
      rows_(Grid::Centred(plane.rows(), options.stride)),
      bell_x_(Taps::Bell(options.sigma, columns_)),
      slope_x_(Taps::Slope(options.sigma, columns_, options.gain)),
      bell_y_(Taps::Bell(options.sigma, rows_)),
      slope_y_(Taps::Slope(options.sigma, rows_, options.gain)),
      smoothed_in_y_(columns_, bell_x_),
      derived_in_y_(columns_, bell_x_),
      window_(bell_y_.weights.size()),
      out_(simd::kDerivatives, columns_.count) {
  if (!options.with_curvature) return;
  curvature_ = {.along_x = Taps::Curve(options.sigma, columns_, options.gain),
                .along_y = Taps::Curve(options.sigma, rows_, options.gain),
                .curved_in_y = RowFilter(columns_, bell_x_)};
}

simd::Planes& GradientFilter::Row(int y) {
  int source = bell_y_.first + (y * rows_.stride);
  for (const float*& row : window_) row = plane_[Mirror(source++, rows_.extent)];
  simd::WeightedSumPair(window_, 0, bell_y_.weights.data(), slope_y_.weights.data(),
                        columns_.extent, smoothed_in_y_.input(), derived_in_y_.input());
  if (curvature_) {
    simd::WeightedSum(window_, 0, curvature_->along_y.weights.data(), columns_.extent,
                      curvature_->curved_in_y.input());
  }
  smoothed_in_y_.Load();
  derived_in_y_.Load();
  if (curvature_) {
    curvature_->curved_in_y.Load();
    smoothed_in_y_.Apply(slope_x_, curvature_->along_x, out_[simd::kAlongX], out_[simd::kAlongXX]);
    derived_in_y_.Apply(bell_x_, slope_x_, out_[simd::kAlongY], out_[simd::kAlongXY]);
    curvature_->curved_in_y.Apply(bell_x_, out_[simd::kAlongYY]);
  } else {
    smoothed_in_y_.Apply(slope_x_, out_[simd::kAlongX]);
    derived_in_y_.Apply(bell_x_, out_[simd::kAlongY]);
  }
  if (with_smoothed_) smoothed_in_y_.Apply(bell_x_, out_[simd::kSmoothed]);
  return out_;
}

}  // namespace weft
