// A structure tensor at each point of a grid.
#pragma once

#include <complex>

#include "core/image/grey_image.h"
#include "core/simd/planes.h"

namespace weft {

// The field holds logarithms: log T = [[t + re, im], [im, t - re]], with x to the right and y down.
struct TensorField {
  simd::Planes t, re, im;
  // Says how much each tensor counts, from 0 to 1. It is empty when all count fully.
  simd::Planes weight;

  int width() const { return t.columns(); }
  int height() const { return t.rows(); }
  const float* WeightRow(int y) const { return weight.empty() ? nullptr : weight[y]; }
};

struct TensorOptions {
  double sigma_g = 1.6;  // The scale of the gradient, in pixels.
  double sigma_t = 5.1;  // The scale of the window over its products, in pixels.
  int stride = 1;        // Pixels between tensors.
  int margin = 0;        // Pixels to leave out along each border, less than half the image.
  double gain = 1;       // Scales the image's contrast.
};

// Returns how many pixels from a border the tensors are affected by its mirroring.
int BorderReach(double sigma_g, double sigma_t);

// This is added to both eigenvalues, so that flat and one-directional areas have a logarithm.
inline constexpr float kTensorFloor = 1e-3F;

// Computes the tensors on a centred grid. Invalid pixels do not affect them.
TensorField ComputeTensorField(const GreyImage& image, const TensorOptions& options);

}  // namespace weft
