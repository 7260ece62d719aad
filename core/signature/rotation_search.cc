#include "core/signature/rotation_search.h"

#include <algorithm>
#include <array>
#include <complex>
#include <limits>
#include <numbers>

namespace weft {
namespace {

using Complex = std::complex<double>;

template <int kCount>
const std::array<Complex, kCount>& RootsOfUnity() {
  static const auto kRoots = [] {
    std::array<Complex, kCount> roots;
    for (int k = 0; k < kCount; ++k) roots[k] = std::polar(1.0, 2 * std::numbers::pi * k / kCount);
    return roots;
  }();
  return kRoots;
}

// Returns the least value of Re(first u + second u^2) on the unit circle.
double LeastOnCircle(Complex first, Complex second) {
  constexpr int kCoarse = 24;
  // Each dip is found on the coarse grid, close enough for a few Newton steps to finish.
  constexpr int kNewtonSteps = 4;
  const auto value = [&](Complex u) { return ((first + (second * u)) * u).real(); };
  const auto& grid = RootsOfUnity<kCoarse>();
  std::array<double, kCoarse> values{};
  std::ranges::transform(grid, values.begin(), value);
  double least = values[0];
  // There may be two dips, and the grid can misjudge which is deeper.
  for (int k = 0; k < kCoarse; ++k) {
    if (values[k] >= values[(k + 1) % kCoarse] || values[k] > values[(k + kCoarse - 1) % kCoarse])
      continue;
    Complex u = grid[k];
    for (int step = 0; step < kNewtonSteps; ++step) {
      const double slope = -((first + (2.0 * second * u)) * u).imag(),
                   bend = -((first + (4.0 * second * u)) * u).real();
      if (bend <= 0) break;
      u *= Complex(1, -slope / bend);
      u /= std::sqrt(std::norm(u));
    }
    least = std::min({least, values[k], value(u)});
  }
  return least;
}

}  // namespace

absl::Status TurningGaussianSpace::Derive(float* row) const {
  const Gaussian model = fixed_.Unpack(row).front();
  for (int turn = 0; turn < kTurns; ++turn, row += fixed_.row_size()) {
    if (turn > 0) model.Turned(turn * std::numbers::pi / kTurns).Pack(row);
    WEFT_RETURN_IF_ERROR(fixed_.Derive(row));
  }
  return absl::OkStatus();
}

double TurningGaussianSpace::Divergence(const float* a, const float* b) const {
  // The same one of the two always turns, so that rounding cannot break the symmetry.
  if (std::ranges::lexicographical_compare(ParametersOf(b), ParametersOf(a))) std::swap(a, b);
  const auto& roots = RootsOfUnity<kTurns>();
  double mean = 0, sampled = std::numeric_limits<double>::max();
  Complex first, second;
  for (int turn = 0; turn < kTurns; ++turn) {
    const double divergence = fixed_.Divergence(a + (turn * fixed_.row_size()), b);
    sampled = std::min(sampled, divergence);
    mean += divergence / kTurns;
    first += 2 * divergence / kTurns * std::conj(roots[turn]);
    second += 2 * divergence / kTurns * std::conj(roots[2 * turn % kTurns]);
  }
  return std::clamp(mean + LeastOnCircle(first, second), 0.0, sampled);
}

absl::Status OrbitSpace::Derive(float* row) const {
  const std::size_t each = fixed_->parameter_count();
  for (int turn = 0; turn < turns_; ++turn) {
    std::copy_n(row + (turn * each), each, row + At(turn));
    WEFT_RETURN_IF_ERROR(fixed_->Derive(row + At(turn)));
  }
  return absl::OkStatus();
}

double OrbitSpace::Divergence(const float* a, const float* b) const {
  double least = fixed_->Divergence(a + At(0), b + At(0));
  for (int turn = 1; turn < turns_; ++turn) {
    least = std::min({least, fixed_->Divergence(a + At(turn), b + At(0)),
                      fixed_->Divergence(a + At(0), b + At(turn))});
  }
  return least;
}

}  // namespace weft
