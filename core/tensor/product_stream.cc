#include "core/tensor/product_stream.h"

#include <algorithm>

#include <opencv2/imgproc.hpp>

#include "core/simd/filter.h"

namespace weft {

ProductStream::ProductStream(const GreyImage& image, const ProductOptions& options)
    : options_(options),
      gradient_(image.samples, options.sigma_g, options.gradient_stride, options.gain),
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
  if (image.masked()) {
    mask_gradient_.emplace(image.valid, options.sigma_g, options.gradient_stride, options.gain);
  }
  for (int c = 0; c < channels_; ++c) row_filters_.emplace_back(columns_, bell_x_);
}

void ProductStream::ComputeProducts(int y) {
  simd::Planes& gradient = gradient_.Row(y, mask_gradient_.has_value());
  const float* certainty = nullptr;
  if (mask_gradient_) {
    const simd::Planes& mask = mask_gradient_->Row(y, true);
    simd::NormaliseGradient(mask, gradient);
    certainty = mask[simd::kSmoothed];
  }
  simd::GradientProducts(gradient[simd::kAlongX], gradient[simd::kAlongY], certainty,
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
