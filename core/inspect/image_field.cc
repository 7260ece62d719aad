#include "core/inspect/image_field.h"

#include <algorithm>
#include <cmath>

#include "core/tensor/filter.h"

namespace weft {

ImageFieldOptions ImageFieldOptions::Read(Settings& settings) {
  const ImageFieldOptions defaults;
  return {.sigma_g = settings.Real("sigma_g", defaults.sigma_g, 0.3, 32),
          .sigma_t = settings.Real("sigma_t", defaults.sigma_t, 0.3, 64),
          .stride = settings.IntegerOrAuto("stride", defaults.stride, 1, 64)};
}

absl::StatusOr<ImageField> ImageField::Of(const Raster& raster, const ImageFieldOptions& options) {
  // A smaller image is refused.
  constexpr int kLeastSide = 8;
  // The default stride keeps the field within the square of this.
  constexpr int kUsualSide = 2048;
  // A stride that gives more sites than the square of this is refused, to bound the memory.
  constexpr int kMaxSide = 4096;
  if (std::min(raster.width(), raster.height()) < kLeastSide) {
    return InvalidArgument("{0} x {1} is too small for a tensor field, which needs {2} x {2}",
                           raster.width(), raster.height(), kLeastSide);
  }
  const double side = std::sqrt(raster.pixels.total());
  const int stride = options.stride.value_or(static_cast<int>(std::ceil(side / kUsualSide)));
  if (side / stride > kMaxSide)
    return InvalidArgument("the field would have over {0} x {0} sites; raise stride", kMaxSide);
  ImageField field{.map = ToMap(ComputeTensorField(
                       ToGrey(raster),
                       {.sigma_g = options.sigma_g, .sigma_t = options.sigma_t, .stride = stride})),
                   .stride = stride};
  if (std::ranges::none_of(field.map, IsValid)) return InvalidArgument("there are no valid pixels");
  const auto corner = [&](int extent) {
    return Grid::Centred(extent, stride).origin + ((1 - stride) / 2.0);
  };
  if (raster.geo)
    field.geo = raster.geo->Resampled({corner(raster.width()), corner(raster.height())},
                                      cv::Size(stride, stride));
  return field;
}

LogTensor ImageField::Centre() const {
  cv::Vec3d sum;
  double count = 0;
  for (const cv::Vec3f& site : map) {
    if (!IsValid(site)) continue;
    sum += site;
    ++count;
  }
  return TensorAt(sum / count);
}

}  // namespace weft
