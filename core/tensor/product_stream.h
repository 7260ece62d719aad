// Smoothed products of an image's gradient: the structure tensor and its relatives.
#pragma once

#include <optional>
#include <vector>

#include "core/image/grey_image.h"
#include "core/simd/tensor.h"
#include "core/tensor/filter.h"
#include "core/tensor/gradient.h"

namespace weft {

struct ProductOptions {
  double sigma_g = 1;  // The scale of the gradient, in pixels.
  double sigma_t = 1;  // The scale of the window over its products, in pixels.
  double gain = 1;     // Scales the gradient.
  int stride = 1;      // Pixels between outputs.
  // The pixels between gradients, which must divide `stride`. Above sigma_g / 0.7 the products
  // alias.
  int gradient_stride = 1;
  int margin = 0;                        // Gradient positions to leave out along each border.
  int products = simd::kTensorProducts;  // kColourProducts needs an image with its opponents.
  float floor = 0;                       // Regularises the quartic product.
};

// Produces the field top to bottom, and holds only the rows that its window needs, so they stay in
// cache. Both filters are normalised convolutions when the image is masked: neither an invalid
// pixel nor the edge of the mask reaches the output. It is not thread-safe.
class ProductStream {
 public:
  // Keeps a reference to `image`.
  ProductStream(const GreyImage& image, const ProductOptions& options);

  int width() const { return columns_.count; }
  int height() const { return rows_.count; }

  // Returns the next of `height()` rows, indexed by simd::Product. It is valid until the next call.
  const simd::Planes& Next();

 private:
  void ComputeProducts(int y);
  int RingRow(int y) const { return (y % ring_size_) * channels_; }

  ProductOptions options_;
  GradientFilter gradient_;
  std::optional<GradientFilter> mask_gradient_;
  std::vector<GradientFilter> colour_gradients_;
  int channels_;
  Grid columns_, rows_;
  Taps bell_x_, bell_y_;
  int ring_size_;
  simd::Planes ring_;
  std::vector<RowFilter> row_filters_;
  std::vector<const float*> window_;
  simd::Planes out_;
  int next_row_ = 0;
  int next_gradient_row_;
};

// Returns the share of valid pixels around each position of a field of `width` x `height`. The
// result is empty if `image` has no mask.
simd::Planes Coverage(const GreyImage& image, int width, int height, int margin = 0);

}  // namespace weft
