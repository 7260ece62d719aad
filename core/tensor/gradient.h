// Gaussian derivatives of a plane, one row at a time.
#pragma once

#include <optional>
#include <vector>

#include "core/simd/planes.h"
#include "core/tensor/filter.h"

namespace weft {

struct GradientOptions {
  double sigma = 1;
  int stride = 1;
  double gain = 1;              // A unit ramp gives a derivative of this.
  bool with_smoothed = false;   // Also computes the smoothed plane.
  bool with_curvature = false;  // Also computes the second derivatives.
};

// Filters on a centred grid, with mirrored borders. It is not thread-safe.
class GradientFilter {
 public:
  // Keeps a reference to `plane`.
  GradientFilter(const simd::Planes& plane, const GradientOptions& options);

  const Grid& columns() const { return columns_; }
  const Grid& rows() const { return rows_; }

  // Returns row `y` of the output grid, indexed by simd::Derivative. The result is the caller's to
  // change until the next call.
  simd::Planes& Row(int y);

 private:
  struct Curvature {
    Taps along_x, along_y;
    RowFilter curved_in_y;
  };

  const simd::Planes& plane_;
  bool with_smoothed_;
  Grid columns_, rows_;
  Taps bell_x_, slope_x_, bell_y_, slope_y_;
  RowFilter smoothed_in_y_, derived_in_y_;
  std::optional<Curvature> curvature_;
  std::vector<const float*> window_;
  simd::Planes out_;
};

}  // namespace weft
