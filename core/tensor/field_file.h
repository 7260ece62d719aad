// Tensor fields as files: height x width x 3 floats, which are Txx, Txy and Tyy with x to the right
// and y down. NaN marks a site without a tensor.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"
#include "core/image/georeference.h"
#include "core/tensor/field_map.h"

namespace weft {

// These write a NumPy file and a GeoTIFF, both in single precision.
std::string EncodeFieldNpy(const FieldMap& field);
absl::StatusOr<std::string> EncodeFieldTiff(const FieldMap& field,
                                            const std::optional<Georeference>& geo);

// Reads either form. A NumPy file may also hold doubles, be in Fortran order, or have the shape
// height x width x 2 x 2. Fails if a tensor is not positive semi-definite, or if there is none.
absl::StatusOr<FieldMap> DecodeField(std::string_view bytes);

}  // namespace weft
