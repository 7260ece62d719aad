// Synthesises a new picture of a texture, by patch-based optimisation under a tensor field.
#pragma once

#include <cstdint>

#include "core/image/raster.h"
#include "core/progress.h"
#include "core/tensor/field_map.h"

namespace weft {

struct PixelOptions {
  bool tileable = false;  // If set, the picture's opposite edges join without a seam.
  // If given, the texture is turned from place to place to follow this field's orientations. It is
  // stretched over the output. Otherwise a field is synthesised from the exemplar's.
  FieldMap follow;
};

// Returns a picture in floats, with the exemplar's channels, that takes nothing from its invalid
// pixels. It depends only on the arguments, and not on the number of threads. Fails if the exemplar
// is too small, too thin or too large.
absl::StatusOr<cv::Mat> SynthesisePixels(const Raster& exemplar, cv::Size size, std::uint64_t seed,
                                         const PixelOptions& options, Progress& progress);

}  // namespace weft
