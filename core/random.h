// Seeded randomness that is the same with every compiler and standard library.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>
#include <utility>
#include <vector>

namespace weft {

// The SplitMix64 generator. It is not thread-safe, but costs almost nothing to construct, so
// parallel work gives each task its own `stream`.
class Random {
 public:
  explicit Random(std::uint64_t seed, std::uint64_t stream = 0)
      : state_(Mix(Mix(seed + kStep) + stream)) {}

  std::uint64_t Bits() { return Mix(state_ += kStep); }
  // Returns an integer in [0, count).
  int Below(int count) { return static_cast<int>(((Bits() >> 32) * count) >> 32); }
  // Returns a number in (0, 1), so its logarithm is finite.
  double Uniform() { return (static_cast<double>(Bits() >> 12) + 0.5) * 0x1p-52; }
  // Returns a standard normal number.
  double Normal() {
    const double radius = std::sqrt(-2 * std::log(Uniform()));
    return radius * std::cos(2 * std::numbers::pi * Uniform());
  }

  template <typename T>
  void Shuffle(std::vector<T>& values) {
    for (int left = static_cast<int>(values.size()); left > 1; --left)
      std::swap(values[left - 1], values[Below(left)]);
  }

 private:
  static constexpr std::uint64_t kStep = 0x9E3779B97F4A7C15;

  static std::uint64_t Mix(std::uint64_t x) {
    x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
    x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
    return x ^ (x >> 31);
  }

  std::uint64_t state_;
};

}  // namespace weft
