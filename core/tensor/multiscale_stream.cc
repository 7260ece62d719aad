#include "core/tensor/multiscale_stream.h"

#include <algorithm>

namespace weft {
namespace {

// The gradient's scale starts here, in pixels, and doubles at each scale.
constexpr double kFinestSigma = 0.7;

}  // namespace

MultiscaleStream::MultiscaleStream(const GreyImage& image, std::span<const int> products,
                                   int stride, float floor)
    : floor_(floor), products_(products.begin(), products.end()), rows_(products.size()) {
  streams_.reserve(scales());
  for (int scale = 0; scale < scales(); ++scale) {
    const double sigma = kFinestSigma * (1 << scale);
    streams_.emplace_back(
        image, ProductOptions{.sigma_g = sigma,
                              .sigma_t = (1.5 * sigma) + 0.5,
                              .gain = sigma,
                              .stride = stride,
                              .gradient_stride = std::min(stride, 1 << ((scale + 1) / 2)),
                              .products = products[scale],
                              .floor = floor});
  }
  features_ = simd::Planes(RowOf(simd::ColourFeature{}, 2), width());
}

const simd::Planes& MultiscaleStream::Next() {
  for (int scale = 0; scale < scales(); ++scale) {
    const simd::Planes& row = *(rows_[scale] = &streams_[scale].Next());
    if (products_[scale] >= simd::kCurvatureProducts)
      simd::CurvatureFeatures(row, floor_, features_, RowOf(simd::CurvatureFeature{}, scale));
    if (products_[scale] == simd::kColourProducts)
      simd::ColourFeatures(row, features_, RowOf(simd::ColourFeature{}, 0));
  }
  simd::MultiscaleFeatures(rows_, floor_, features_);
  return features_;
}

}  // namespace weft
