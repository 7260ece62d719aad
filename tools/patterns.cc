#include "tools/patterns.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include <opencv2/core.hpp>
#include <opencv2/imgproc.hpp>

namespace weft {
namespace {

// A place in a pattern: turned and gently warped coordinates, and smooth noise of deviation 1.
struct Place {
  double u, v, coarse, fine;
};

double Wave(double position, double period) {
  return std::sin(2 * std::numbers::pi * position / period);
}

struct Pattern {
  std::string_view name;
  std::array<double, 3> tint;
  double (*shade)(const Place&);  // About -1 to 1.
};

constexpr std::array kPatterns{
    Pattern{"bricks",
            {0.55, 0.65, 1},
            [](const Place& p) {
              const double course = std::floor(p.v / 14);
              const double joint = std::min(std::abs(Wave(p.v, 28)) * 4.5,
                                            std::abs(Wave(p.u + (course * 16), 64)) * 10);
              return (0.15 * p.fine) + std::max(1.3 - joint, 0.0) - 0.3;
            }},
    Pattern{"clouds",
            {1, 0.9, 0.8},
            [](const Place& p) { return (0.45 * p.coarse) + (0.04 * p.fine); }},
    Pattern{
        "dots",
        {0.7, 1, 0.7},
        [](const Place& p) { return std::tanh(2 * (Wave(p.u, 13) + Wave(p.v, 13) - 0.9)) * 0.7; }},
    Pattern{"gravel", {0.85, 0.9, 0.9}, [](const Place& p) { return 0.8 * std::tanh(p.fine); }},
    Pattern{"marble",
            {0.95, 0.95, 1},
            [](const Place& p) {
              return (1.4 * std::sqrt(std::abs(Wave(p.u + (7 * p.coarse), 60)))) - 0.7;
            }},
    Pattern{"stripes",
            {1, 0.75, 0.6},
            [](const Place& p) { return (0.7 * Wave(p.u, 9)) + (0.1 * p.fine); }},
    Pattern{"weave",
            {0.7, 0.9, 1},
            [](const Place& p) {
              return 0.7 * (Wave(p.u, 24) * Wave(p.v, 24) > 0 ? Wave(p.u, 4) : Wave(p.v, 4));
            }},
    Pattern{"wood",
            {0.45, 0.75, 1},
            [](const Place& p) {
              const double ring = (p.u + (2 * p.coarse)) / 17;
              return ring - std::floor(ring) - 0.5 + (0.1 * p.fine);
            }},
};

cv::Mat1f SmoothNoise(cv::Size size, double sigma, cv::RNG& random) {
  cv::Mat1f noise(size);
  random.fill(noise, cv::RNG::NORMAL, 0, 2 * std::sqrt(std::numbers::pi) * sigma);
  cv::GaussianBlur(noise, noise, {}, sigma);
  return noise;
}

}  // namespace

std::vector<std::string_view> PatternNames() {
  std::vector<std::string_view> names(kPatterns.size());
  std::ranges::transform(kPatterns, names.begin(), &Pattern::name);
  return names;
}

cv::Mat DrawPattern(std::string_view name, cv::Size size, std::uint64_t seed) {
  const auto* pattern = std::ranges::find(kPatterns, name, &Pattern::name);
  CV_Assert(pattern != kPatterns.end());
  cv::RNG random((seed + 1) * 0x9E3779B97F4A7C15);
  const double angle = random.uniform(0.0, std::numbers::pi), phase = random.uniform(0.0, 100.0);
  const double cos = std::cos(angle), sin = std::sin(angle);
  const cv::Mat1f coarse = SmoothNoise(size, 8, random), fine = SmoothNoise(size, 1.2, random);
  cv::Mat3b picture(size);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      const double shade =
          pattern->shade({.u = (x * cos) + (y * sin) + phase + (0.5 * coarse(y, x)),
                          .v = (y * cos) - (x * sin) + phase,
                          .coarse = coarse(y, x),
                          .fine = fine(y, x)});
      const double level = 140 + (90 * shade) + random.gaussian(3);
      for (int c = 0; c < 3; ++c)
        picture(y, x)[c] = cv::saturate_cast<std::uint8_t>(level * pattern->tint[c]);
    }
  }
  return picture;
}

}  // namespace weft
