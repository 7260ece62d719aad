// A tensor field as an image, for drawing, saving and synthesising.
#pragma once

#include <cmath>

#include <opencv2/core.hpp>

#include "core/geometry/log_tensor.h"
#include "core/tensor/tensor_field.h"

namespace weft {

// Each site holds t, re and im of a LogTensor, or NaN where there is none.
using FieldMap = cv::Mat3f;

inline bool IsValid(const cv::Vec3f& site) { return !std::isnan(site[0]); }
inline LogTensor TensorAt(const cv::Vec3f& site) { return {.t = site[0], .z = {site[1], site[2]}}; }
inline cv::Vec3f SiteOf(const LogTensor& tensor) {
  return cv::Vec3d(tensor.t, tensor.z.real(), tensor.z.imag());
}

// In the result, a site whose weight is under a half has no tensor.
FieldMap ToMap(const TensorField& field);
// In the result, a site has a weight of 1, or of 0 if it has no tensor.
TensorField FromMap(const FieldMap& map);

}  // namespace weft
