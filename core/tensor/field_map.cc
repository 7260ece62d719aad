#include "core/tensor/field_map.h"

#include <vector>

namespace weft {

FieldMap ToMap(const TensorField& field) {
  FieldMap map;
  cv::merge(std::vector{AsMat(field.t), AsMat(field.re), AsMat(field.im)}, map);
  if (!field.weight.empty()) map.setTo(cv::Scalar::all(NAN), AsMat(field.weight) < 0.5);
  return map;
}

TensorField FromMap(const FieldMap& map) {
  const auto plane = [&] { return simd::Planes(map.rows, map.cols); };
  TensorField field{.t = plane(), .re = plane(), .im = plane(), .weight = plane()};
  for (int y = 0; y < map.rows; ++y) {
    for (int x = 0; x < map.cols; ++x) {
      const cv::Vec3f& site = map(y, x);
      if (!IsValid(site)) continue;
      field.t[y][x] = site[0];
      field.re[y][x] = site[1];
      field.im[y][x] = site[2];
      field.weight[y][x] = 1;
    }
  }
  return field;
}

}  // namespace weft
