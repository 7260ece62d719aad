#include "core/image/grey_image.h"

#include <array>

#include "core/simd/colour.h"

namespace weft {

GreyImage ToGrey(const Raster& raster, const OpponentRowVisitor& visit) {
  const int width = raster.width(), channels = raster.pixels.channels();
  GreyImage grey{.samples = simd::Planes::Uninitialised(raster.height(), width)};
  if (raster.masked()) grey.valid = simd::Planes(raster.height(), width);
  simd::Planes colour(2, width);
  for (int y = 0; y < raster.height(); ++y) {
    float* row = grey.samples[y];
    const simd::OpponentRows out{.grey = row, .red_green = colour[0], .yellow_blue = colour[1]};
    if (raster.pixels.depth() == CV_8U) {
      simd::ToOpponent(raster.pixels.ptr<std::uint8_t>(y), channels, width, out);
    } else {
      simd::ToOpponent(raster.pixels.ptr<float>(y), channels, width, out);
    }
    float* valid = nullptr;
    if (raster.masked()) {
      valid = grey.valid[y];
      const auto* mask = raster.valid.ptr<std::uint8_t>(y);
      for (int x = 0; x < width; ++x) {
        valid[x] = mask[x] != 0 ? 1.0F : 0.0F;
        row[x] = mask[x] != 0 ? row[x] : 0.0F;
      }
    }
    if (visit) visit(std::array<const float*, 3>{row, colour[0], colour[1]}, valid);
  }
  return grey;
}

cv::Mat AsMat(const simd::Planes& planes) {
  // OpenCV has no view that is read-only.
  return {planes.rows(), planes.columns(), CV_32F, const_cast<float*>(planes[0]),
          planes.pitch() * sizeof(float)};
}

}  // namespace weft
