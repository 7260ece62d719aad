#include "core/image/raster.h"

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

namespace weft {

std::int64_t ValidPixels(const Raster& raster) {
  return raster.masked() ? cv::countNonZero(raster.valid)
                         : static_cast<std::int64_t>(raster.pixels.total());
}

cv::Mat Filled(const Raster& raster) {
  cv::Mat pixels;
  raster.pixels.convertTo(pixels, CV_32F);
  if (raster.masked()) pixels.setTo(cv::mean(pixels, raster.valid), raster.valid == 0);
  return pixels;
}

Raster Crop(const Raster& raster, const cv::Rect& box) {
  return {
      .pixels = raster.pixels(box),
      .valid = raster.masked() ? raster.valid(box) : cv::Mat(),
      .geo = raster.geo ? std::optional(raster.geo->Resampled(box.tl(), {1, 1})) : std::nullopt};
}

Raster Trim(const Raster& raster) {
  if (!raster.masked()) return raster;
  const cv::Rect box = cv::boundingRect(raster.valid);
  if (box.empty()) return {};
  Raster trimmed = Crop(raster, box);
  if (ValidPixels(trimmed) == box.area()) trimmed.valid.release();
  return trimmed;
}

}  // namespace weft
