// A small picture of a scene, pieced together from windows that are being read anyway.
#pragma once

#include "core/image/raster.h"

namespace weft {

class Overview {
 public:
  explicit Overview(cv::Size scene);

  // Takes the nearest pixels, which is far quicker than averaging them, and keeps labels whole.
  void Add(const Raster& part, const cv::Rect& window);

  // At most 2048 x 2048. What has not been added is not valid.
  const Raster& picture() const { return picture_; }

 private:
  cv::Size scene_, size_;
  Raster picture_;
};

}  // namespace weft
