// The tensor field of a whole image, as people look at it and as synthesis learns from it.
#pragma once

#include <optional>

#include "core/image/raster.h"
#include "core/settings.h"
#include "core/tensor/field_map.h"

namespace weft {

struct ImageFieldOptions {
  static ImageFieldOptions Read(Settings& settings);

  double sigma_g = 1, sigma_t = 3;
  // Pixels between sites. By default it is 1, or more if the field would be over 2048 x 2048.
  std::optional<int> stride;
};

struct ImageField {
  // Computes the field. Fails if the image is under 8 pixels a side, if the field would be too
  // large, or if no site is valid.
  static absl::StatusOr<ImageField> Of(const Raster& raster, const ImageFieldOptions& options);

  // Returns the log-Euclidean centre of mass of the valid sites.
  LogTensor Centre() const;

  FieldMap map;
  int stride = 1;
  // This places the field's sites, and not the image's pixels.
  std::optional<Georeference> geo;
};

}  // namespace weft
