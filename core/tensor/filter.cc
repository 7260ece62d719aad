#include "core/tensor/filter.h"

#include <algorithm>
#include <cmath>

#include "core/simd/filter.h"

namespace weft {
namespace {

// Samples `shape` around the grid's origin, and scales it so that the response to `probe` is
// `gain`. Both are functions of the distance from the origin.
template <typename Shape, typename Probe>
Taps SampleKernel(double sigma, const Grid& grid, double gain, Shape shape, Probe probe) {
  const double reach = KernelRadius(sigma) + 0.25;
  Taps taps{.first = static_cast<int>(std::ceil(grid.origin - reach))};
  std::vector<double> values;
  double response = 0;
  for (int pixel = taps.first; pixel <= grid.origin + reach; ++pixel) {
    const double x = pixel - grid.origin;
    values.push_back(shape(x) * std::exp(-x * x / (2 * sigma * sigma)));
    response += values.back() * probe(x);
  }
  for (const double value : values)
    taps.weights.push_back(static_cast<float>(gain * value / response));
  return taps;
}

}  // namespace

Grid Grid::Centred(int extent, int stride, int margin) {
  const int count = (extent - (2 * margin) + stride - 1) / stride;
  return {.extent = extent,
          .count = count,
          .stride = stride,
          .origin = (extent - 1 - ((count - 1) * stride)) / 2.0};
}

Taps Taps::Bell(double sigma, const Grid& grid) {
  const auto one = [](double) { return 1.0; };
  return SampleKernel(sigma, grid, 1, one, one);
}

Taps Taps::Slope(double sigma, const Grid& grid, double gain) {
  const auto ramp = [](double x) { return x; };
  return SampleKernel(sigma, grid, gain, ramp, ramp);
}

Taps Taps::Curve(double sigma, const Grid& grid, double gain) {
  // The cut-off bell's own variance, and not sigma^2, makes the taps sum to 0.
  const Taps bell = Bell(sigma, grid);
  double variance = 0, x = bell.first - grid.origin;
  for (const float weight : bell.weights) variance += weight * std::pow(x++, 2);
  return SampleKernel(
      sigma, grid, gain * gain, [&](double at) { return (at * at) - variance; },
      [](double at) { return at * at / 2; });
}

int KernelRadius(double sigma) { return static_cast<int>(std::ceil(3 * sigma)); }

int Mirror(int index, int extent) {
  if (index >= 0 && index < extent) return index;
  if (extent == 1) return 0;
  const int period = 2 * (extent - 1);
  index = std::abs(index) % period;
  return index < extent ? index : period - index;
}

int Periodic(int index, int extent) {
  if (index >= 0 && index < extent) return index;
  const int period = extent + (extent % 2);
  return std::min(((index % period) + period) % period, extent - 1);
}

RowFilter::RowFilter(const Grid& grid, const Taps& shape, int (*border)(int index, int extent))
    : grid_(grid), lead_(simd::Padded(std::max(-shape.first, 0))), start_(shape.first) {
  const int taps = static_cast<int>(shape.weights.size());
  const int phase_length = grid.count + ((taps - 1) / grid.stride);
  const int read = start_ + (simd::Padded(phase_length + simd::kMaxLanes) * grid.stride);
  line_ = simd::Planes(1, lead_ + std::max(read, grid.extent));
  const int end = start_ + ((grid.count - 1) * grid.stride) + taps;
  for (int x = start_; x < end; x = x == -1 ? grid.extent : x + 1) {
    if (x < 0 || x >= grid.extent) borders_.push_back({.to = x, .from = border(x, grid.extent)});
  }
  if (grid.stride == 1) {
    phase_rows_ = {input() + start_};
  } else {
    phases_ = simd::Planes(grid.stride, phase_length + simd::kMaxLanes);
    for (int p = 0; p < grid.stride; ++p) phase_rows_.push_back(phases_[p]);
  }
  for (int k = 0; k < taps; ++k)
    tap_rows_.push_back(phase_rows_[k % grid.stride] + (k / grid.stride));
}

void RowFilter::Load() {
  float* row = input();
  for (const Copy& border : borders_) row[border.to] = row[border.from];
  if (grid_.stride > 1) {
    simd::Deinterleave(row + start_, phases_.columns() - simd::kMaxLanes, phase_rows_);
  }
}

void RowFilter::Apply(const Taps& a, const Taps& b, float* out_a, float* out_b) const {
  simd::WeightedSumPair(tap_rows_, 0, a.weights.data(), b.weights.data(), grid_.count, out_a,
                        out_b);
}

void RowFilter::Apply(const Taps& taps, float* out) const {
  simd::WeightedSum(tap_rows_, 0, taps.weights.data(), grid_.count, out);
}

}  // namespace weft
