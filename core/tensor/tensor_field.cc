#include "core/tensor/tensor_field.h"

#include "core/tensor/product_stream.h"

namespace weft {

int BorderReach(double sigma_g, double sigma_t) {
  return KernelRadius(sigma_g) + KernelRadius(sigma_t);
}

TensorField ComputeTensorField(const GreyImage& image, const TensorOptions& options) {
  ProductStream products(image, {.sigma_g = options.sigma_g,
                                 .sigma_t = options.sigma_t,
                                 .gain = options.gain,
                                 .stride = options.stride,
                                 .margin = options.margin});
  const int width = products.width(), height = products.height();
  TensorField field{.t = simd::Planes(height, width),
                    .re = simd::Planes(height, width),
                    .im = simd::Planes(height, width),
                    .weight = Coverage(image, width, height, options.margin)};
  for (int y = 0; y < height; ++y) {
    simd::LogTensor(products.Next(), kTensorFloor, field.t[y], field.re[y], field.im[y]);
  }
  return field;
}

}  // namespace weft
