// A small picture of a scene, pieced together from windows that are being read anyway.
#pragma once

#include "core/image/raster.h"

namespace weft {

class Overview {
 public:
  explicit Overview(cv::Size scene);

  // Adds the pixels that were read from `window` of the scene. It takes the nearest pixels, which
  // is far quicker than averaging them, and never blends two labels. It is not thread-safe.
  void Add(const Raster& part, const cv::Rect& window);

  // The picture is at most 2048 x 2048. Whatever has not been added is masked.
  const Raster& picture() const { return picture_; }

 private:
  cv::Size scene_, size_;
  Raster picture_;
};

}  // namespace weft
