// The Jeffrey divergence between products of Gaussians.
//
// With d the gap between the means, S a covariance and L its inverse,
//     J = (<L1 - L2, S2 - S1> + d' (L1 + L2) d) / 2.
// Written in differences it is symmetric to the bit, exactly 0 between equal rows, and free of the
// cancellation that the usual sum of traces suffers near 0.
#pragma once

#include <span>
#include <vector>

#include "core/simd/planes.h"

namespace weft::simd {

// A row holds all blocks' means, then their covariances, then their precisions, then kMaxLanes
// floats that the kernels may read but do not use. A matrix is its upper triangle, row by row.
// A precision is scaled by half its block's weight, and doubled off the diagonal.
struct GaussianLayout {
  std::vector<int> dimensions;  // Holds one dimension per block.
  int means = 0;                // Counts the floats in all means.
  int triangles = 0;  // Counts the floats in all covariances. The precisions have as many.
};

// Writes the divergence of `query` from each of `rows`, in single precision.
void JeffreyScan(const GaussianLayout& layout, const float* query,
                 std::span<const float* const> rows, float* out);

// Returns how many partial sums JeffreyScan keeps on this machine, which its rounding error depends
// on.
int ScanLanes(const GaussianLayout& layout);

// Returns the same sum as JeffreyScan for one pair, in double precision.
double JeffreyExact(const GaussianLayout& layout, const float* a, const float* b);

}  // namespace weft::simd
