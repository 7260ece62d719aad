// The two steps from which every separable filter is made.
#pragma once

#include <span>

namespace weft::simd {

// Sets out[i] to the sum over k of weights[k] * rows[k][offset + i], for i below `count`.
void WeightedSum(std::span<const float* const> rows, int offset, const float* weights, int count,
                 float* out);

// Computes two weighted sums of the same rows, reading them only once.
void WeightedSumPair(std::span<const float* const> rows, int offset, const float* weights_a,
                     const float* weights_b, int count, float* out_a, float* out_b);

// Sets phases[p][i] = in[i * phases.size() + p], for i below `count`. A filter with a stride is
// then a weighted sum of shifted phases. It reads Padded(count) * phases.size() floats.
void Deinterleave(const float* in, int count, std::span<float* const> phases);

}  // namespace weft::simd
