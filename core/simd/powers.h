// Kernels for distributions of magnitudes, which work on their logarithms.
#pragma once

#include <array>

namespace weft::simd {

// log sqrt(re^2 + im^2 + floor^2). A null `im` is 0.
void LogMagnitudes(const float* re, const float* im, float floor, int count, float* out);

// With u = logs[i] - shift, the means of e^(power u), u e^(power u) and u^2 e^(power u).
std::array<double, 3> PowerMeans(const float* logs, int count, float shift, float power);

// Interpolates `table`, whose entry k is for logs[i] = first + k * step. Each is within the table,
// which has one entry to spare. With `signs`, the result takes the sign of signs[i].
void LookUp(const float* logs, const float* signs, int count, const float* table, int size,
            float first, float step, float* out);

}  // namespace weft::simd
