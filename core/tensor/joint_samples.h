// Vectors of the tensors at several offsets and scales, taken at each site of a field.
#pragma once

#include <span>
#include <vector>

#include <opencv2/core/types.hpp>

#include "core/models/samples.h"
#include "core/tensor/tensor_field.h"

namespace weft {

// One tensor of a joint vector, which adds the coordinates t, re and im.
struct JointPart {
  const TensorField* field;
  cv::Point offset;
};

// Both visit every `step`-th site at which all parts lie inside their fields, which have one size.
// A site weighs as much as its lightest part. If no such site has weight, every part is taken from
// the site itself, so that there is always something to fit.
Moments JointMoments(std::span<const JointPart> parts, int step);
// Takes a longer step if there would be more than `most` samples.
Samples JointSamples(std::span<const JointPart> parts, int step, int most);

// The orientation at the peak of the smoothed histogram of the field's orientations.
double ModalOrientation(const TensorField& field);

// The share of tensors in each of `bins` equal parts of [-pi/2, pi/2).
std::vector<double> OrientationHistogram(const TensorField& field, int bins);

}  // namespace weft
