// Pictures of a tensor field.
//
// They show the direction that the texture runs in, which is across the tensor's major axis, in
// degrees anticlockwise from the horizontal.
#pragma once

#include "core/image/raster.h"
#include "core/tensor/field_map.h"

namespace weft {

// From 0 up to 180.
double TextureDirection(const LogTensor& tensor);

// One pixel a site, and grey where there is no tensor. Hue is the direction, and colour fades with
// coherence.
cv::Mat3b OrientationColours(const FieldMap& field);

// Each has a title and a legend.
cv::Mat3b OrientationMap(const FieldMap& field);
cv::Mat3b CoherenceMap(const FieldMap& field);
cv::Mat3b EnergyMap(const FieldMap& field);
// `field` covers all of `image`.
cv::Mat3b EllipsePlot(const FieldMap& field, const Raster& image);
cv::Mat3b DirectionHistogram(const FieldMap& field);

}  // namespace weft
