// Colours for showing maps of classes.
#pragma once

#include <string>
#include <vector>

#include "core/image/encode.h"

namespace weft {

// Returns the style of a map whose pixels take `values` values. Each label gets a colour and a
// name, and the last value is nodata. A label such as "#ff0000" keeps that colour.
GeoTiffStyle ClassMapStyle(const std::vector<std::string>& labels, int values);

// Returns `picture` tinted with each class's colour, with the boundaries drawn in white.
cv::Mat3b Overlay(const cv::Mat3b& picture, const cv::Mat1b& labels,
                  const std::vector<cv::Vec3b>& palette);

}  // namespace weft
