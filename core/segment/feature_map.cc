#include "core/segment/feature_map.h"

#include <algorithm>
#include <array>

#include <opencv2/imgproc.hpp>

#include "core/tensor/multiscale_stream.h"

namespace weft {
namespace {

constexpr int kScales = 3;

FeatureMap Empty(const Raster& raster, cv::Size size, int dimension) {
  FeatureMap map{.size = size,
                 .features = simd::Planes(dimension, size.area()),
                 .valid = cv::Mat1b(size, 255)};
  if (raster.masked()) cv::resize(raster.valid != 0, map.valid, size, 0, 0, cv::INTER_NEAREST);
  return map;
}

// Returns planes of grey, red minus green, and yellow minus blue.
std::array<cv::Mat1f, 3> Opponents(const Raster& raster) {
  std::array<cv::Mat1f, 3> planes;
  for (cv::Mat1f& plane : planes) plane.create(raster.pixels.size());
  int y = 0;
  ToGrey({.pixels = raster.masked() ? Filled(raster) : raster.pixels},
         [&](std::span<const float* const> rows, const float*) {
           for (int c = 0; c < 3; ++c) std::copy_n(rows[c], raster.width(), planes[c][y]);
           ++y;
         });
  return planes;
}

}  // namespace

FeatureMap FeatureMap::OfTexture(const Raster& raster) {
  const GreyImage grey = ToGrey(raster);
  constexpr int kStride = 2;
  constexpr float kEigenvalueFloor = 0.02F;
  // The floor is fixed, so that a class looks the same in an example as in any part of a scene.
  MultiscaleStream stream(grey, std::vector<int>(kScales, simd::kGradientProducts), kStride,
                          kEigenvalueFloor);
  // All features share one ridge, so these weights set how much each counts.
  constexpr float kOrientationWeight = 2.5F;
  constexpr int kDensityWeight = 10;
  FeatureMap map = Empty(raster, {stream.width(), stream.height()}, kInvariant + (4 * kScales));
  for (int y = 0; y < stream.height(); ++y) {
    const simd::Planes& raw = stream.Next();
    const auto in = [&](int row) { return Eigen::ArrayXf::Map(raw[row], stream.width()); };
    const auto out = [&](int row) {
      return Eigen::ArrayXf::Map(map.features[row] + (y * stream.width()), stream.width());
    };
    int invariant = 3, oriented = kInvariant;
    for (int at = 0; at < kScales * simd::kScaleFeatures; at += simd::kScaleFeatures) {
      out(invariant++) = in(at + simd::kEnergy);
      out(invariant++) = in(at + simd::kAnisotropy);
      out(invariant++) =
          kOrientationWeight *
          (in(at + simd::kFourfoldRe).square() + in(at + simd::kFourfoldIm).square()).sqrt();
      out(invariant++) = kDensityWeight * in(at + simd::kDensity);
      for (int row = simd::kTwofoldRe; row <= simd::kFourfoldIm; ++row)
        out(oriented++) = kOrientationWeight * in(at + row);
    }
    for (int row = stream.RowOf(simd::PairFeature{}, 0);
         row < stream.RowOf(simd::PairFeature{}, kScales - 1); ++row)
      out(invariant++) = in(row);
  }
  // A difference of this many levels of grey, or of an opponent colour, makes one unit of a
  // feature.
  constexpr int kGreyUnit = 24;
  constexpr int kChromaUnit = 5;
  // Colour is blurred before it is sampled at every other pixel.
  constexpr double kColourSigma = 1.2;
  std::array colours = Opponents(raster);
  for (int c = 0; c < 3; ++c) {
    cv::GaussianBlur(colours[c] / (c == 0 ? kGreyUnit : kChromaUnit), colours[c], {}, kColourSigma);
    cv::resize(colours[c], map.Plane(c), map.size, 0, 0, cv::INTER_LINEAR);
  }
  return map;
}

FeatureMap FeatureMap::OfPixels(const Raster& raster) {
  // There are three colours, and four differences from neighbours.
  constexpr int kFeatures = 7;
  FeatureMap map = Empty(raster, raster.pixels.size(), kFeatures);
  const std::array colours = Opponents(raster);
  for (int c = 0; c < 3; ++c) colours[c].copyTo(map.Plane(c));
  cv::Mat padded;
  cv::copyMakeBorder(colours[0], padded, 1, 1, 1, 1, cv::BORDER_REFLECT_101);
  int feature = 3;
  for (const cv::Point corner :
       {cv::Point(0, 1), cv::Point(2, 1), cv::Point(1, 0), cv::Point(1, 2)}) {
    cv::subtract(padded({corner, map.size}), colours[0], map.Plane(feature++));
  }
  return map;
}

cv::Mat1f FeatureMap::Plane(int feature) const {
  return AsMat(features).row(feature).reshape(1, size.height);
}

simd::Planes FeatureMap::At(const std::vector<cv::Point>& sites, int dimension) const {
  simd::Planes points(dimension, static_cast<int>(sites.size()));
  for (int d = 0; d < dimension; ++d) {
    std::ranges::transform(sites, points[d], [&](cv::Point site) {
      return features[d][(site.y * size.width) + site.x];
    });
  }
  return points;
}

std::vector<cv::Point> FeatureMap::Choose(const cv::Mat& where, int most) const {
  cv::Mat here;
  cv::resize(where, here, size, 0, 0, cv::INTER_NEAREST);
  std::vector<cv::Point> sites;
  cv::findNonZero(here & valid, sites);
  // Sites are drawn at random, since even steps could fall in step with a weave.
  Random random(0);
  const int count = std::min(static_cast<int>(sites.size()), most);
  for (int i = 0; i < count; ++i)
    std::swap(sites[i], sites[i + random.Below(static_cast<int>(sites.size()) - i)]);
  sites.resize(count);
  return sites;
}

std::optional<Mixture<Gaussian>> FitClassModel(simd::Planes samples, int components, double ridge) {
  if (samples.columns() == 0) return std::nullopt;
  // A component needs several samples per dimension to estimate its covariance.
  constexpr int kSamplesPerDimension = 12;
  components =
      std::clamp(samples.columns() / (kSamplesPerDimension * samples.rows()), 1, components);
  constexpr int kMaxIterations = 5;
  constexpr double kTolerance = 0.02;
  return Mixture<Gaussian>::Fit({.points = std::move(samples)}, {.components = components,
                                                                 .ridge = ridge,
                                                                 .max_iterations = kMaxIterations,
                                                                 .tolerance = kTolerance});
}

CostMaps CostsUnder(const ClassModels& models, const FeatureMap& map, float cap,
                    const cv::Mat1b& free) {
  std::vector<cv::Point> sites;
  cv::findNonZero(free.empty() ? map.valid : free & map.valid, sites);
  const auto known =
      std::ranges::find_if(models, [](const auto& model) { return model.has_value(); });
  const simd::Planes points = map.At(sites, known == models.end() ? 0 : (*known)->dimension);
  std::vector<std::vector<float>> logs;
  std::vector<float> best(sites.size(), -3e38F);
  for (const auto& model : models) {
    logs.push_back(model ? model->LogDensities(points) : std::vector<float>());
    std::ranges::transform(logs.back(), best, best.begin(),
                           [](float a, float b) { return std::max(a, b); });
  }
  CostMaps costs;
  for (const std::vector<float>& own : logs) {
    cv::Mat1f& cost =
        costs.emplace_back(map.size, own.empty() && !sites.empty() ? kImpossible : 0.0F);
    for (std::size_t i = 0; i < own.size(); ++i) cost(sites[i]) = std::min(best[i] - own[i], cap);
  }
  return costs;
}

}  // namespace weft
