// A tensor field as an image, for drawing, saving and synthesising.
#pragma once

#include <cmath>

#include <opencv2/core.hpp>

#include "core/geometry/log_tensor.h"
#include "core/tensor/tensor_field.h"

namespace weft {

// Each site is t, re, im of a LogTensor, or NaN where there is none.
using FieldMap = cv::Mat3f;

inline bool IsValid(const cv::Vec3f& site) { return !std::isnan(site[0]); }
inline LogTensor TensorAt(const cv::Vec3f& site) { return {.t = site[0], .z = {site[1], site[2]}}; }
inline cv::Vec3f SiteOf(const LogTensor& tensor) {
  return cv::Vec3d(tensor.t, tensor.z.real(), tensor.z.imag());
}

// A site that is less than half covered has no tensor.
FieldMap ToMap(const TensorField& field);
TensorField FromMap(const FieldMap& map);

}  // namespace weft
