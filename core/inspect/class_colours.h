// How maps of classes are shown.
#pragma once

#include <string>
#include <vector>

#include "core/image/encode.h"

namespace weft {

// For a map whose pixels take `values` values: a colour and a name for each label, and the last
// value as nodata.
GeoTiffStyle ClassMapStyle(const std::vector<std::string>& labels, int values);

// `picture` tinted with each class's colour, with the boundaries drawn.
cv::Mat3b Overlay(const cv::Mat3b& picture, const cv::Mat1b& labels,
                  const std::vector<cv::Vec3b>& palette);

}  // namespace weft
