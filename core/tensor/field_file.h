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

std::string EncodeFieldNpy(const FieldMap& field);
absl::StatusOr<std::string> EncodeFieldTiff(const FieldMap& field,
                                            const std::optional<Georeference>& geo);

// Takes either form. From NumPy also doubles, Fortran order, and height x width x 2 x 2.
absl::StatusOr<FieldMap> DecodeField(std::string_view bytes);

}  // namespace weft
