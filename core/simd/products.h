// The matrix product that tables of divergences are made of.
#pragma once

#include "core/simd/planes.h"

namespace weft::simd {

// MatrixProduct takes the rows of its left side in groups of this many.
inline constexpr int kProductRows = 6;

// Sets out = left * right. `left.rows()` must be a multiple of kProductRows, and `out` must have as
// many rows.
void MatrixProduct(const Planes& left, const Planes& right, Planes& out);

}  // namespace weft::simd
