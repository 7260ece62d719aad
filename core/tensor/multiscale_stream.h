// Local features of texture at several scales, each twice the last.
#pragma once

#include <span>
#include <vector>

#include "core/tensor/product_stream.h"

namespace weft {

// The features at each site, before they are turned to an image's axes, one row at a time.
class MultiscaleStream {
 public:
  // Keeps a reference to `image`. `products` has a number of simd::Product rows for each scale.
  // `stride` is a power of 2, and `floor` is added to each eigenvalue.
  MultiscaleStream(const GreyImage& image, std::span<const int> products, int stride, float floor);

  int width() const { return streams_[0].width(); }
  int height() const { return streams_[0].height(); }

  // Where each feature is in a row of sites. One that its scale has no products for is 0.
  static int RowOf(simd::ScaleFeature feature, int scale) {
    return (scale * simd::kScaleFeatures) + feature;
  }
  // Between `scale` and the next.
  int RowOf(simd::PairFeature feature, int scale) const {
    return (scales() * simd::kScaleFeatures) + (scale * simd::kPairFeatures) + feature;
  }
  int RowOf(simd::CurvatureFeature feature, int scale) const {
    return RowOf(simd::PairFeature{}, scales() - 1) + (scale * simd::kCurvatureFeatures) + feature;
  }
  // Of the scale that has colour products. `opponent` is 0 or 1.
  int RowOf(simd::ColourFeature feature, int opponent) const {
    return RowOf(simd::CurvatureFeature{}, scales()) + (opponent * simd::kColourFeatures) + feature;
  }

  // What each call of Next fills.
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
