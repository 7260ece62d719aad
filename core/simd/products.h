// The matrix product that tables of divergences are made of.
#pragma once

#include "core/simd/planes.h"

namespace weft::simd {

// MatrixProduct takes the rows of its left side in groups of this many.
inline constexpr int kProductRows = 6;

// out = left * right. `left.rows()` is a multiple of kProductRows, and `out` has as many.
void MatrixProduct(const Planes& left, const Planes& right, Planes& out);

}  // namespace weft::simd
