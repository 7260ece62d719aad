#include "core/wavelet/transform.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>
#include <utility>

#include "core/simd/filter.h"

namespace weft {
namespace {

// Daubechies' scaling filters with four and five vanishing moments.
constexpr std::array kDb4{0.230377813309,  0.714846570553, 0.630880767930, -0.027983769417,
                          -0.187034811719, 0.030841381836, 0.032883011667, -0.010597401785};
constexpr std::array kDb5{0.160102397974,  0.603829269797,  0.724308528438, 0.138428145901,
                          -0.242294887066, -0.032244869585, 0.077571493840, -0.006241490213,
                          -0.012580751999, 0.003335725285};
// Kingsbury's near-symmetric 13 and 19-tap pair for the first level, from the centre outwards, and
// his 14-tap quarter-shift filter for the rest.
constexpr std::array kNearSymmetricLow{0.5554688, 0.2968750, -0.0482422, -0.0468750,
                                       0.0222656, 0.0,       -0.0017578};
constexpr std::array kNearSymmetricHigh{0.5594308,  -0.2997576, -0.0516881, 0.0556431, 0.0238560,
                                        -0.0071568, -0.0018834, 0.0013419,  0.0,       -0.0000706};
constexpr std::array kQuarterShift{0.00325314, -0.00388321, 0.03466035,  -0.03887280, -0.11720389,
                                   0.27529538, 0.75614564,  0.56881042,  0.01186609,  -0.10671180,
                                   0.02382538, 0.01702522,  -0.00543948, -0.00455690};

FilterBank Orthonormal(std::span<const double> scaling, bool reversed) {
  const int length = static_cast<int>(scaling.size());
  FilterBank bank{.low = {.first = 1 - (length / 2), .weights = {scaling.begin(), scaling.end()}}};
  if (reversed) std::ranges::reverse(bank.low.weights);
  bank.high.first = bank.low.first;
  for (int k = 0; k < length; ++k)
    bank.high.weights.push_back((k % 2 == 0 ? 1.0F : -1.0F) * bank.low.weights[length - 1 - k]);
  return bank;
}

Taps Symmetric(std::span<const double> half, int centre) {
  // This reach holds the 19-tap filter whether it is centred on 0 or on 1.
  constexpr int kFirst = -9, kLast = 10;
  Taps taps{.first = kFirst};
  for (int at = kFirst; at <= kLast; ++at) {
    const std::size_t distance = std::abs(at - centre);
    taps.weights.push_back(
        distance < half.size() ? static_cast<float>(std::numbers::sqrt2 * half[distance]) : 0);
  }
  return taps;
}

// Returns (a + b, a - b) / sqrt(2).
std::pair<simd::Planes, simd::Planes> Butterfly(const simd::Planes& a, const simd::Planes& b) {
  constexpr auto kHalf = static_cast<float>(1 / std::numbers::sqrt2);
  constexpr std::array kSum{kHalf, kHalf}, kDifference{kHalf, -kHalf};
  std::pair out{simd::Planes::Uninitialised(a.rows(), a.columns()),
                simd::Planes::Uninitialised(a.rows(), a.columns())};
  for (int y = 0; y < a.rows(); ++y) {
    simd::WeightedSumPair(std::array{a[y], b[y]}, 0, kSum.data(), kDifference.data(), a.columns(),
                          out.first[y], out.second[y]);
  }
  return out;
}

}  // namespace

FilterBank FilterBank::Of(Wavelet wavelet, int level, int tree) {
  if (wavelet == Wavelet::kDb4) return Orthonormal(kDb4, false);
  if (wavelet == Wavelet::kDb5) return Orthonormal(kDb5, false);
  // At each level, the second tree's samples fall half-way between the first's.
  if (level == 0)
    return {.low = Symmetric(kNearSymmetricLow, tree),
            .high = Symmetric(kNearSymmetricHigh, 1 - tree)};
  return Orthonormal(kQuarterShift, tree == 1);
}

std::array<simd::Planes, 4> Analyse(const simd::Planes& plane, const FilterBank& along_x,
                                    const FilterBank& along_y) {
  const Grid columns{.extent = plane.columns(), .count = (plane.columns() + 1) / 2, .stride = 2};
  std::array<simd::Planes, 4> bands;
  for (simd::Planes& band : bands)
    band = simd::Planes::Uninitialised((plane.rows() + 1) / 2, columns.count);
  std::array filters{RowFilter(columns, along_x.low, Periodic),
                     RowFilter(columns, along_x.low, Periodic)};
  std::vector<const float*> window(along_y.low.weights.size());
  for (int y = 0; y < bands[0].rows(); ++y) {
    int source = along_y.low.first + (2 * y);
    for (const float*& row : window) row = plane[Periodic(source++, plane.rows())];
    simd::WeightedSumPair(window, 0, along_y.low.weights.data(), along_y.high.weights.data(),
                          plane.columns(), filters[0].input(), filters[1].input());
    for (int half = 0; half < 2; ++half) {
      filters[half].Load();
      filters[half].Apply(along_x.low, bands[2 * half][y]);
      filters[half].Apply(along_x.high, bands[(2 * half) + 1][y]);
    }
  }
  return bands;
}

std::vector<std::vector<Subband>> Decompose(const simd::Planes& plane, Wavelet wavelet,
                                            int levels) {
  // The dual tree is four real transforms: each tree along x with each along y.
  std::vector<std::array<simd::Planes, 4>> trees(wavelet == Wavelet::kDualTree ? 4 : 1);
  std::vector<std::vector<Subband>> subbands(levels);
  for (int level = 0; level < levels; ++level) {
    for (int t = 0; t < std::ssize(trees); ++t) {
      trees[t] = Analyse(level == 0 ? plane : trees[t][0], FilterBank::Of(wavelet, level, t % 2),
                         FilterBank::Of(wavelet, level, t / 2));
    }
    for (int band = 1; band < 4; ++band) {
      if (trees.size() == 1) {
        subbands[level].push_back({.real = std::move(trees[0][band])});
        continue;
      }
      auto [same_sum, same_difference] = Butterfly(trees[0][band], trees[3][band]);
      auto [cross_sum, cross_difference] = Butterfly(trees[1][band], trees[2][band]);
      subbands[level].push_back(
          {.real = std::move(same_difference), .imaginary = std::move(cross_sum)});
      subbands[level].push_back(
          {.real = std::move(same_sum), .imaginary = std::move(cross_difference)});
    }
  }
  return subbands;
}

}  // namespace weft
