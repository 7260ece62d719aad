// Pictures of a tensor field.
//
// They show the direction that the texture runs in, which is across the tensor's major axis, in
// degrees anticlockwise from the horizontal.
#pragma once

#include "core/image/raster.h"
#include "core/tensor/field_map.h"

namespace weft {

// Returns the direction of the texture, from 0 up to 180 degrees.
double TextureDirection(const LogTensor& tensor);

// Draws one pixel per site, which is grey where there is no tensor. Hue shows the direction, and
// the colour fades where coherence is low.
cv::Mat3b OrientationColours(const FieldMap& field);

// Each of these draws one property of the field, with a title and a legend.
cv::Mat3b OrientationMap(const FieldMap& field);
cv::Mat3b CoherenceMap(const FieldMap& field);
cv::Mat3b EnergyMap(const FieldMap& field);
// Draws tensors as ellipses over `image`, all of which `field` must cover.
cv::Mat3b EllipsePlot(const FieldMap& field, const Raster& image);
// Draws the share of the field that runs in each direction.
cv::Mat3b DirectionHistogram(const FieldMap& field);

}  // namespace weft
