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
  kMagnitude,    // |g|
  kBlob,         // L^2, with L the Laplacian.
  kSignedBlob,   // L |L|
  kSaddle,       // The squared norm of the Hessian's traceless part.
  kRedTrace,     // |c|^2, with c the gradient of red minus green.
  kRedAlong,     // c . g
  kYellowTrace,  // These two are the same for yellow minus blue.
  kYellowAlong,

  // These are the numbers of rows that a caller may ask for.
  kColourProducts,
  kCurvatureProducts = kRedTrace,
  kGradientProducts = kBlob,
  kTensorProducts = kQuarticRe,
};

// The rows of a filtered plane.
enum Derivative : std::uint8_t {
  kAlongX,
  kAlongY,
  kSmoothed,
  kAlongXX,
  kAlongYY,
  kAlongXY,
  kDerivatives
};

// Writes the first `products` products to `out`, starting at `first_row`. `planes` has the
// derivatives of grey, and for kColourProducts those of the two opponent colours. With a
// `certainty`, each product is weighted by its square, and that weight is one more row.
void GradientProducts(std::span<const Planes* const> planes, const float* certainty, float floor,
                      int products, Planes& out, int first_row);

// Turns the derivatives of (image * mask) into those of (image * mask) / mask, in place.
void NormaliseDerivatives(const Planes& mask, bool with_curvature, Planes& image);

// Divides each row but the last by the last, giving 0 where that is 0.
void DivideByLastRow(Planes& rows);

// Writes log(T + floor I) = [[t + re, im], [im, t - re]], from smoothed products. Turning the image
// by an angle multiplies re + i im by exp(2i angle) and leaves t alone.
void LogTensor(const Planes& products, float floor, float* t, float* re, float* im);

// The rows that MultiscaleFeatures writes for each scale.
enum ScaleFeature : std::uint8_t {
  kEnergy,      // t of the log-tensor.
  kAnisotropy,  // |z|, with z = re + i im.
  kTwofoldRe,   // z
  kTwofoldIm,
  kFourfoldRe,  // w = quartic / trace, which sees grids, where z cancels.
  kFourfoldIm,
  kDensity,     // magnitude / sqrt(trace), which is low for sparse edges.
  kSquareness,  // w along the local axis of z: positive for edges at right angles to each other.
  kScaleFeatures,

};

// The rows that follow those of all scales, for each two neighbouring scales.
enum PairFeature : std::uint8_t {
  kTwofoldAgreement,   // The cosine of the angle between the two z.
  kFourfoldAgreement,  // The inner product of the two w.
  kPairFeatures,
};

// Computes one row of sites' features from one row of smoothed products at each scale.
void MultiscaleFeatures(std::span<const Planes* const> scales, float floor, Planes& features);

// The rows that CurvatureFeatures writes.
enum CurvatureFeature : std::uint8_t {
  kPolarity,   // Positive for dark spots and lines on a bright ground.
  kRoundness,  // 1 for spots, 0 for lines and edges, and -1 for saddles.
  kSharpness,  // The log of the Laplacian's energy over the gradient's.
  kCurvatureFeatures,
};

// Reads kCurvatureProducts rows of smoothed products, and writes to `features` from `first_row`.
void CurvatureFeatures(const Planes& products, float floor, Planes& features, int first_row);

// The rows that ColourFeatures writes for red-green, and then for yellow-blue. All are 0 for grey.
enum ColourFeature : std::uint8_t {
  kColourEnergy,  // The log of the colour's gradient energy.
  kColourShare,   // The size of its gradient beside grey's, from 0 to 1.
  kColourSlope,   // How the colour changes where grey rises.
  kColourFeatures,
};

// Reads kColourProducts rows of smoothed products, and writes to `features` from `first_row`.
void ColourFeatures(const Planes& products, Planes& features, int first_row);

}  // namespace weft::simd
