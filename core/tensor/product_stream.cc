#include "core/tensor/product_stream.h"

#include <algorithm>
#include <array>

#include <opencv2/imgproc.hpp>

#include "core/simd/filter.h"

namespace weft {

namespace {

GradientFilter FilterOf(const simd::Planes& plane, const GreyImage& image,
                        const ProductOptions& options, bool with_curvature) {
  return {plane,
          {.sigma = options.sigma_g,
           .stride = options.gradient_stride,
           .gain = options.gain,
           .with_smoothed = image.masked(),
           .with_curvature = with_curvature && options.products >= simd::kCurvatureProducts}};
}

}  // namespace

ProductStream::ProductStream(const GreyImage& image, const ProductOptions& options)
    : options_(options),
      gradient_(FilterOf(image.samples, image, options, true)),
      channels_(options.products + (image.masked() ? 1 : 0)),
      columns_(Grid::Centred(gradient_.columns().count, options.stride / options.gradient_stride,
                             options.margin)),
      rows_(Grid::Centred(gradient_.rows().count, columns_.stride, options.margin)),
      bell_x_(Taps::Bell(options.sigma_t / options.gradient_stride, columns_)),
      bell_y_(Taps::Bell(options.sigma_t / options.gradient_stride, rows_)),
      ring_size_(static_cast<int>(bell_y_.weights.size())),
      ring_(simd::Planes::Uninitialised(ring_size_ * channels_, columns_.extent)),
      window_(ring_size_),
      out_(channels_, columns_.count),
      next_gradient_row_(std::max(bell_y_.first, 0)) {
  if (image.masked()) mask_gradient_.emplace(FilterOf(image.valid, image, options, true));
  if (options.products == simd::kColourProducts) {
    for (const simd::Planes& plane : image.opponents)
      colour_gradients_.push_back(FilterOf(plane, image, options, false));
  }
  for (int c = 0; c < channels_; ++c) row_filters_.emplace_back(columns_, bell_x_);
}

void ProductStream::ComputeProducts(int y) {
  const simd::Planes* mask = mask_gradient_ ? &mask_gradient_->Row(y) : nullptr;
  const auto derivatives = [&](GradientFilter& filter, bool with_curvature) {
    simd::Planes& row = filter.Row(y);
    if (mask != nullptr) simd::NormaliseDerivatives(*mask, with_curvature, row);
    return &row;
  };
  std::array<const simd::Planes*, 3> planes{
      derivatives(gradient_, options_.products >= simd::kCurvatureProducts)};
  for (std::size_t c = 0; c < colour_gradients_.size(); ++c)
    planes[c + 1] = derivatives(colour_gradients_[c], false);
  simd::GradientProducts(planes, mask == nullptr ? nullptr : (*mask)[simd::kSmoothed],
                         options_.floor, options_.products, ring_, RingRow(y));
}

const simd::Planes& ProductStream::Next() {
  int source = bell_y_.first + (next_row_++ * rows_.stride);
  for (const float*& row : window_) {
    const int y = Mirror(source++, rows_.extent);
    while (next_gradient_row_ <= y) ComputeProducts(next_gradient_row_++);
    row = ring_[RingRow(y)];
  }
  // Each step runs over all channels before the next, so that no load waits for a recent store.
  for (int c = 0; c < channels_; ++c) {
    simd::WeightedSum(window_, c * static_cast<int>(ring_.pitch()), bell_y_.weights.data(),
                      columns_.extent, row_filters_[c].input());
  }
  for (RowFilter& filter : row_filters_) filter.Load();
  for (int c = 0; c < channels_; ++c) row_filters_[c].Apply(bell_x_, out_[c]);
  if (mask_gradient_) simd::DivideByLastRow(out_);
  return out_;
}

simd::Planes Coverage(const GreyImage& image, int width, int height, int margin) {
  if (!image.masked()) return {};
  simd::Planes coverage(height, width);
  const cv::Rect inner(margin, margin, image.width() - (2 * margin), image.height() - (2 * margin));
  cv::resize(AsMat(image.valid)(inner), AsMat(coverage), {width, height}, 0, 0, cv::INTER_AREA);
  return coverage;
}

}  // namespace weft
