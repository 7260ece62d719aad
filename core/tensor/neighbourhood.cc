#include "core/tensor/neighbourhood.h"

#include <cmath>
#include <complex>

namespace weft {
namespace {

bool Holds(Shape shape, int x, int y) {
  const bool earlier = y < 0 || (y == 0 && x < 0), on_axis = x == 0 || y == 0;
  switch (shape) {
    case Shape::kCouple: return x == -1 && y == 0;
    case Shape::kHalfCross: return on_axis && earlier;
    case Shape::kCross: return on_axis;
    case Shape::kHalfSquare: return earlier;
    case Shape::kSquare: return true;
    default: return false;
  }
}

}  // namespace

std::vector<cv::Point> Neighbours(Shape shape, int size, double spacing, double angle) {
  std::vector<cv::Point> offsets;
  for (int y = -size / 2; y <= size / 2; ++y) {
    for (int x = -size / 2; x <= size / 2; ++x) {
      if ((x == 0 && y == 0) || !Holds(shape, x, y)) continue;
      const std::complex<double> at = std::complex<double>(x, y) * std::polar(spacing, angle);
      offsets.emplace_back(std::lround(at.real()), std::lround(at.imag()));
    }
  }
  return offsets;
}

}  // namespace weft
