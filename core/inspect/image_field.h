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
  std::optional<int> stride;  // By default 1, or more if the field would be over 2048 x 2048.
};

struct ImageField {
  // Fails on an image that is tiny, or that has no site.
  static absl::StatusOr<ImageField> Of(const Raster& raster, const ImageFieldOptions& options);

  // The log-Euclidean centre of mass.
  LogTensor Centre() const;

  FieldMap map;
  int stride = 1;
  std::optional<Georeference> geo;
};

}  // namespace weft
