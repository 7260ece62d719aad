// Per-pixel arithmetic of structure tensors. A gradient is the complex number g = gx + i gy.
#pragma once

#include <cstdint>
#include <span>

#include "core/simd/planes.h"

namespace weft::simd {

// The rows of gradient products. The first three make the structure tensor.
enum Product : std::uint8_t {
  kTrace,       // |g|^2
  kDeviatorRe,  // g^2
  kDeviatorIm,
  kQuarticRe,  // g^4 / (|g|^2 + floor)
  kQuarticIm,
  kMagnitude,  // |g|
  kAllProducts,
  kTensorProducts = kQuarticRe,
};

// Writes the first `products` (kTensorProducts or kAllProducts) rows of `out`, from `first_row`.
// With a `certainty`, each product is weighted by its square, and that weight is one more row.
void GradientProducts(const float* gx, const float* gy, const float* certainty, float floor,
                      int products, Planes& out, int first_row);

// The rows of a filtered plane.
enum Derivative : std::uint8_t { kAlongX, kAlongY, kSmoothed, kDerivatives };

// Turns the derivatives of (image * mask) into those of (image * mask) / mask, in place.
void NormaliseGradient(const Planes& mask, Planes& image);

// Divides each row but the last by the last, giving 0 where that is 0.
void DivideByLastRow(Planes& rows);

// log(T + floor I) = [[t + re, im], [im, t - re]], from smoothed products. Turning the image by an
// angle multiplies re + i im by exp(2i angle) and leaves t alone.
void LogTensor(const Planes& products, float floor, float* t, float* re, float* im);

// The rows that MultiscaleFeatures writes for each scale.
enum ScaleFeature : std::uint8_t {
  kEnergy,      // t of the log-tensor.
  kAnisotropy,  // |z|, with z = re + i im.
  kTwofoldRe,   // z
  kTwofoldIm,
  kFourfoldRe,  // w = quartic / trace, which sees grids, where z cancels.
  kFourfoldIm,
  kDensity,  // magnitude / sqrt(trace), which is low for sparse edges.
  kScaleFeatures,
};

// The rows that follow those of all scales, for each two neighbouring scales.
enum PairFeature : std::uint8_t {
  kTwofoldAgreement,   // The cosine of the angle between the two z.
  kFourfoldAgreement,  // The inner product of the two w.
  kPairFeatures,
};

// One row of features from one row of smoothed products at each scale.
void MultiscaleFeatures(std::span<const Planes* const> scales, float floor, Planes& features);

}  // namespace weft::simd
