// Kernels for distributions of magnitudes, which work on their logarithms.
#pragma once

#include <array>

namespace weft::simd {

// Writes log sqrt(re^2 + im^2 + floor^2). A null `im` counts as 0.
void LogMagnitudes(const float* re, const float* im, float floor, int count, float* out);

// With u = logs[i] - shift, returns the means of e^(power u), u e^(power u) and u^2 e^(power u).
std::array<double, 3> PowerMeans(const float* logs, int count, float shift, float power);

// Interpolates linearly in `table`, whose entry k is for logs[i] = first + k * step. The last of
// its `size` entries is a spare, and a value outside the others is clamped to them. With `signs`,
// the result takes the sign of signs[i].
void LookUp(const float* logs, const float* signs, int count, const float* table, int size,
            float first, float step, float* out);

}  // namespace weft::simd
