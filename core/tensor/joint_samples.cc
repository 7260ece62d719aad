#include "core/tensor/joint_samples.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/tensor/filter.h"

namespace weft {
namespace {

// Returns the sites at which every part lies inside its field.
cv::Rect Sites(std::span<const JointPart> parts) {
  const cv::Rect whole(0, 0, parts[0].field->width(), parts[0].field->height());
  cv::Rect sites = whole;
  for (const JointPart& part : parts) sites &= whole - part.offset;
  return sites;
}

std::vector<JointPart> Collapsed(std::span<const JointPart> parts) {
  std::vector<JointPart> collapsed(parts.begin(), parts.end());
  for (JointPart& part : collapsed) part.offset = {};
  return collapsed;
}

// Calls `visit(rows, count, weights)` for each row of sites. The weights are null without a mask.
template <typename Visit>
void ForEachRow(std::span<const JointPart> parts, int step, Visit visit) {
  const cv::Rect sites = Sites(parts);
  if (sites.empty()) return;
  const Grid columns = Grid::Centred(sites.width, step), rows = Grid::Centred(sites.height, step);
  const int dimension = 3 * static_cast<int>(parts.size()), count = columns.count;
  const bool masked = !parts[0].field->weight.empty();
  simd::Planes gathered(dimension + 1, count);
  float* weights = gathered[dimension];
  std::vector<const float*> coordinates(dimension);
  for (int row = 0; row < rows.count; ++row) {
    const cv::Point first = sites.tl() + cv::Point(static_cast<int>(columns.origin),
                                                   static_cast<int>(rows.origin) + (row * step));
    if (masked) std::fill_n(weights, count, 1.0F);
    int d = 0;
    for (const JointPart& part : parts) {
      const cv::Point at = first + part.offset;
      for (const simd::Planes* plane : {&part.field->t, &part.field->re, &part.field->im}) {
        const float* source = (*plane)[at.y] + at.x;
        for (int i = 0; step > 1 && i < count; ++i) gathered[d][i] = source[i * step];
        coordinates[d] = step > 1 ? gathered[d] : source;
        ++d;
      }
      for (int i = 0; masked && i < count; ++i)
        weights[i] = std::min(weights[i], part.field->weight[at.y][at.x + (i * step)]);
    }
    visit(coordinates, count, masked ? weights : nullptr);
  }
}

}  // namespace

Moments JointMoments(std::span<const JointPart> parts, int step) {
  MomentAccumulator accumulator(3 * static_cast<int>(parts.size()));
  const auto add = [&](std::span<const float* const> rows, int count, const float* weights) {
    accumulator.Add(rows, count, weights);
  };
  ForEachRow(parts, step, add);
  if (Moments moments = accumulator.Finish(); moments.weight > 0) return moments;
  ForEachRow(Collapsed(parts), 1, add);
  return accumulator.Finish();
}

Samples JointSamples(std::span<const JointPart> parts, int step, int most) {
  while (Sites(parts).area() / step / step > most) ++step;
  const int dimension = 3 * static_cast<int>(parts.size());
  std::vector<std::vector<float>> kept(dimension + 1);
  const auto keep = [&](std::span<const float* const> rows, int count, const float* weights) {
    for (int d = 0; d <= dimension; ++d) {
      const float* row = d < dimension ? rows[d] : weights;
      if (weights == nullptr && row != nullptr) kept[d].insert(kept[d].end(), row, row + count);
      for (int i = 0; weights != nullptr && i < count; ++i) {
        if (weights[i] > 0) kept[d].push_back(row[i]);
      }
    }
  };
  ForEachRow(parts, step, keep);
  if (kept[0].empty()) ForEachRow(Collapsed(parts), 1, keep);

  const int count = static_cast<int>(kept[0].size());
  Samples samples{.points = simd::Planes(dimension, count),
                  .weights = simd::Planes(kept.back().empty() ? 0 : 1, count)};
  for (int d = 0; d < dimension; ++d) std::ranges::copy(kept[d], samples.points[d]);
  std::ranges::copy(kept.back(), samples.weights[0]);
  return samples;
}

std::vector<double> OrientationHistogram(const TensorField& field, int bins) {
  std::vector<double> histogram(bins);
  double total = 0;
  for (int y = 0; y < field.height(); ++y) {
    const float* weights = field.WeightRow(y);
    for (int x = 0; x < field.width(); ++x) {
      const float re = field.re[y][x], im = field.im[y][x];
      // An isotropic tensor has no orientation.
      const double weight = re == 0 && im == 0 ? 0 : weights == nullptr ? 1 : weights[x];
      // A tensor is shared between two bins, so that the histogram changes smoothly with the field.
      const double position = ((std::atan2(im, re) / (2 * std::numbers::pi)) + 1.5) * bins - 0.5;
      const int bin = static_cast<int>(position);
      histogram[bin % bins] += weight * (bin + 1 - position);
      histogram[(bin + 1) % bins] += weight * (position - bin);
      total += weight;
    }
  }
  // This avoids 0 / 0 when no tensor has an orientation.
  constexpr double kMinTotal = 1e-30;
  for (double& share : histogram) share /= std::max(total, kMinTotal);
  return histogram;
}

double ModalOrientation(const TensorField& field) {
  constexpr int kBins = 180;
  // The histogram is smoothed over this many bins, each of one degree, so that noise does not pick
  // the peak.
  constexpr int kSigma = 3;
  const std::vector<double> histogram = OrientationHistogram(field, kBins);
  const Taps bell = Taps::Bell(kSigma, Grid::Centred(1, 1));
  const auto smoothed = [&](int bin) {
    double sum = 0;
    for (int k = 0; k < std::ssize(bell.weights); ++k)
      sum += bell.weights[k] * histogram[(bin + bell.first + k + (2 * kBins)) % kBins];
    return sum;
  };
  int peak = 0;
  for (int bin = 1; bin < kBins; ++bin) peak = smoothed(bin) > smoothed(peak) ? bin : peak;
  const double before = smoothed(peak - 1), after = smoothed(peak + 1),
               bend = (2 * smoothed(peak)) - before - after;
  const double shift = bend > 0 ? (after - before) / (2 * bend) : 0;
  return (((peak + 0.5 + shift) / kBins) - 0.5) * std::numbers::pi;
}

}  // namespace weft
