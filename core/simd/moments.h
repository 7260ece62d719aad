// Kernels for the first and second moments of samples that are stored one row a coordinate.
#pragma once

#include <span>

#include "core/simd/planes.h"

namespace weft::simd {

// AddGram reads rows in groups of this many.
inline constexpr int kGramGroup = 4;

// Writes sample i to column `at + i` of `batch`, as the homogeneous point
// sqrt(weights[i]) * (rows[.][offset + i] - shift, 1), and zeroes the rest of the last vector.
// Null `weights` are all 1.
void StageSamples(std::span<const float* const> rows, const float* weights, int offset, int count,
                  const float* shift, Planes& batch, int at);

// Adds the product of the first `count` columns of `batch` with their transpose to the lower
// triangle of the row-major matrix `gram`. `batch.rows()`, which is also the size of `gram`, is a
// multiple of kGramGroup. The columns from `count` up to Padded(count) are zero.
void AddGram(const Planes& batch, int count, double* gram);

}  // namespace weft::simd
