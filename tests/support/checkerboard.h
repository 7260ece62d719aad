// The thesis's artificial field (Rosu, table 4.1).
#pragma once

#include <algorithm>
#include <numbers>

#include "core/random.h"
#include "core/tensor/field_map.h"

namespace weft::test {

inline FieldMap Checkerboard(int square) {
  Random random(1);
  FieldMap field(128, 128);
  for (int y = 0; y < field.rows; ++y) {
    for (int x = 0; x < field.cols; ++x) {
      const bool first = ((x / square) + (y / square)) % 2 == 0;
      const double major = (first ? 100 : 5) + (0.5 * random.Normal()),
                   minor = (first ? 12 : 2) + (0.5 * random.Normal());
      field(y, x) = SiteOf(
          LogTensor::FromAxes(major, std::max(minor, 0.05),
                              ((first ? 1 : 2) * std::numbers::pi / 3) + (0.05 * random.Normal())));
    }
  }
  return field;
}

// Whether every site belongs to the population that some shift of the board puts there.
inline bool IsPerfectCheckerboard(const FieldMap& field, int square) {
  const std::array populations{LogTensor::FromAxes(100, 12, std::numbers::pi / 3),
                               LogTensor::FromAxes(5, 2, 2 * std::numbers::pi / 3)};
  for (int shift = 0; shift < 2 * square * square; ++shift) {
    bool matches = true;
    for (int i = 0; matches && i < field.rows * field.cols; ++i) {
      const int x = (i % field.cols) + (shift / square), y = (i / field.cols) + (shift % square);
      const int expected = ((x / square) + (y / square)) % 2;
      const auto from = [&](int population) {
        return LogEuclideanDistance(TensorAt(field(i)), populations[population]);
      };
      matches = from(expected) < from(1 - expected);
    }
    if (matches) return true;
  }
  return false;
}

}  // namespace weft::test
