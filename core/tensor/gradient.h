// Gaussian derivatives of a plane, one row at a time.
#pragma once

#include <vector>

#include "core/simd/planes.h"
#include "core/tensor/filter.h"

namespace weft {

class GradientFilter {
 public:
  // Keeps a reference to `plane`. A unit ramp gives a derivative of `gain`.
  GradientFilter(const simd::Planes& plane, double sigma, int stride, double gain);

  const Grid& columns() const { return columns_; }
  const Grid& rows() const { return rows_; }

  // Row `y` of the output grid, indexed by simd::Derivative. The smoothed plane is computed only
  // on request. The result is the caller's to change until the next call.
  simd::Planes& Row(int y, bool with_smoothed);

 private:
  const simd::Planes& plane_;
  Grid columns_, rows_;
  Taps bell_x_, slope_x_, bell_y_, slope_y_;
  RowFilter smoothed_in_y_, derived_in_y_;
  std::vector<const float*> window_;
  simd::Planes out_;
};

}  // namespace weft
