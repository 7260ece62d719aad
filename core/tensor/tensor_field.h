// A structure tensor at each point of a grid.
#pragma once

#include <complex>

#include "core/image/grey_image.h"
#include "core/simd/planes.h"

namespace weft {

// Holds logarithms: log T = [[t + re, im], [im, t - re]], with x to the right and y down.
struct TensorField {
  simd::Planes t, re, im;
  simd::Planes weight;  // How much each tensor counts, from 0 to 1. Empty when all count fully.

  int width() const { return t.columns(); }
  int height() const { return t.rows(); }
  const float* WeightRow(int y) const { return weight.empty() ? nullptr : weight[y]; }
};

struct TensorOptions {
  double sigma_g = 1.6;  // Of the gradient, in pixels.
  double sigma_t = 5.1;  // Of the window over its products, in pixels.
  int stride = 1;        // Pixels between tensors.
  int margin = 0;        // Pixels to leave out along each border, less than half the image.
  double gain = 1;       // Scales the image's contrast.
};

// How far from a border its mirroring reaches the tensors.
int BorderReach(double sigma_g, double sigma_t);

// Added to both eigenvalues, so that flat and one-directional areas have a logarithm.
inline constexpr float kTensorFloor = 1e-3F;

TensorField ComputeTensorField(const GreyImage& image, const TensorOptions& options);

}  // namespace weft
