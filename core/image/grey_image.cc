#include "core/image/grey_image.h"

#include <array>

#include "core/simd/colour.h"

namespace weft {

GreyImage ToGrey(const Raster& raster, const OpponentRowVisitor& visit, bool with_opponents) {
  const int width = raster.width(), channels = raster.pixels.channels();
  GreyImage grey{.samples = simd::Planes::Uninitialised(raster.height(), width)};
  if (raster.masked()) grey.valid = simd::Planes(raster.height(), width);
  simd::Planes colour(2, width);
  for (int c = 0; with_opponents && channels > 1 && c < 2; ++c)
    grey.opponents.push_back(simd::Planes::Uninitialised(raster.height(), width));
  for (int y = 0; y < raster.height(); ++y) {
    const auto opponent = [&](int c) {
      return grey.opponents.empty() ? colour[c] : grey.opponents[c][y];
    };
    const std::array rows{grey.samples[y], opponent(0), opponent(1)};
    const simd::OpponentRows out{.grey = rows[0], .red_green = rows[1], .yellow_blue = rows[2]};
    if (raster.pixels.depth() == CV_8U) {
      simd::ToOpponent(raster.pixels.ptr<std::uint8_t>(y), channels, width, out);
    } else {
      simd::ToOpponent(raster.pixels.ptr<float>(y), channels, width, out);
    }
    float* valid = nullptr;
    if (raster.masked()) {
      valid = grey.valid[y];
      const auto* mask = raster.valid.ptr<std::uint8_t>(y);
      for (int x = 0; x < width; ++x) valid[x] = mask[x] != 0 ? 1.0F : 0.0F;
      for (float* row : rows) {
        for (int x = 0; x < width; ++x) row[x] = mask[x] != 0 ? row[x] : 0.0F;
      }
    }
    if (visit) visit(std::array<const float*, 3>{rows[0], rows[1], rows[2]}, valid);
  }
  return grey;
}

cv::Mat AsMat(const simd::Planes& planes) {
  // OpenCV has no view that is read-only.
  return {planes.rows(), planes.columns(), CV_32F, const_cast<float*>(planes[0]),
          planes.pitch() * sizeof(float)};
}

}  // namespace weft
