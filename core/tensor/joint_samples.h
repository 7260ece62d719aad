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

// Returns the moments of the joint vectors at every `step`-th site where all parts lie inside their
// fields, which must have one size. A site weighs as much as its lightest part. If no such site has
// weight, every part is taken from the site itself, so that there is always something to fit.
Moments JointMoments(std::span<const JointPart> parts, int step);
// Returns the vectors that JointMoments would visit. It takes a longer step if there would be more
// than about `most` of them.
Samples JointSamples(std::span<const JointPart> parts, int step, int most);

// Returns the angle, in radians, at the peak of the smoothed histogram of the field's orientations.
double ModalOrientation(const TensorField& field);

// Returns the share of tensors whose orientation is in each of `bins` equal parts of [-pi/2, pi/2).
std::vector<double> OrientationHistogram(const TensorField& field, int bins);

}  // namespace weft
