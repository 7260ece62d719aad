// Synthesises a new tensor field that is like a given one (Rosu, chapter 4).
#pragma once

#include <cstdint>

#include "core/progress.h"
#include "core/synthesis/field_options.h"
#include "core/tensor/field_map.h"

namespace weft {

// Returns a field of `size` sites, which wraps around at its edges. It depends only on the
// arguments, and not on the number of threads. Fails if the exemplar has no room for a
// neighbourhood.
absl::StatusOr<FieldMap> SynthesiseField(const FieldMap& exemplar, cv::Size size,
                                         std::uint64_t seed, const FieldOptions& options,
                                         Progress& progress);

// Returns the Jeffrey divergence between Gaussians fitted to the tensors of two fields.
double FieldDivergence(const FieldMap& a, const FieldMap& b);

}  // namespace weft
