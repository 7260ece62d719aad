// Local features of texture at several scales, each twice the last.
#pragma once

#include <span>
#include <vector>

#include "core/tensor/product_stream.h"

namespace weft {

// Computes the features at each site, one row at a time, before they are turned to an image's axes.
// It is not thread-safe.
class MultiscaleStream {
 public:
  // Keeps a reference to `image`. `products` gives the number of simd::Product rows for each scale.
  // `stride` must be a power of 2, and `floor` is added to each eigenvalue.
  MultiscaleStream(const GreyImage& image, std::span<const int> products, int stride, float floor);

  int width() const { return streams_[0].width(); }
  int height() const { return streams_[0].height(); }

  // Each RowOf returns the row of `features()` that holds a feature. A feature is 0 if its scale
  // has no products for it.
  static int RowOf(simd::ScaleFeature feature, int scale) {
    return (scale * simd::kScaleFeatures) + feature;
  }
  // A pair feature compares `scale` with the next.
  int RowOf(simd::PairFeature feature, int scale) const {
    return (scales() * simd::kScaleFeatures) + (scale * simd::kPairFeatures) + feature;
  }
  int RowOf(simd::CurvatureFeature feature, int scale) const {
    return RowOf(simd::PairFeature{}, scales() - 1) + (scale * simd::kCurvatureFeatures) + feature;
  }
  // Colour features come from the one scale that has colour products. `opponent` is 0 for red-green
  // and 1 for yellow-blue.
  int RowOf(simd::ColourFeature feature, int opponent) const {
    return RowOf(simd::CurvatureFeature{}, scales()) + (opponent * simd::kColourFeatures) + feature;
  }

  // Next fills these planes with the next of `height()` rows of sites. They stay at one address.
  const simd::Planes& features() const { return features_; }
  const simd::Planes& Next();

 private:
  int scales() const { return static_cast<int>(products_.size()); }

  float floor_;
  std::vector<int> products_;
  std::vector<ProductStream> streams_;
  std::vector<const simd::Planes*> rows_;
  simd::Planes features_;
};

}  // namespace weft
