#include "core/segment/class_evidence.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>
#include <utility>

#include <oneapi/tbb/parallel_for.h>
#include <opencv2/imgproc.hpp>

#include "core/image/tiling.h"

namespace weft {
namespace {

// Each picture gives a class at most this many samples, so that a large one cannot swamp the rest.
constexpr int kSamplesPerPicture = 4000;
// Once a class has this many sets of samples they are thinned into one, to bound the memory.
constexpr int kMostPictures = 64;
// A class's model is fitted to at most this many samples.
constexpr int kMostSamples = 6000;

// Returns up to `most` of the columns of all `parts`, evenly spread.
simd::Planes Joined(const std::vector<simd::Planes>& parts, int most) {
  std::vector<std::pair<const simd::Planes*, int>> columns;
  for (const simd::Planes& part : parts) {
    for (int i = 0; i < part.columns(); ++i) columns.emplace_back(&part, i);
  }
  simd::Planes joined(FeatureMap::kInvariant, std::min(static_cast<int>(columns.size()), most));
  for (int i = 0; i < joined.columns(); ++i) {
    const auto [part, column] = columns[i * columns.size() / joined.columns()];
    for (int d = 0; d < joined.rows(); ++d) joined[d][i] = (*part)[d][column];
  }
  return joined;
}

// Averages each feature over a window that holds several of a texture's elements.
FeatureMap Averaged(const FeatureMap& map) {
  constexpr double kSigma = 5;
  // This avoids 0 / 0 far from any valid site.
  constexpr double kMinWeight = 1e-6;
  FeatureMap averaged{.size = map.size,
                      .features = simd::Planes(FeatureMap::kInvariant, map.size.area()),
                      .valid = map.valid};
  cv::Mat1f weights, total;
  map.valid.convertTo(weights, CV_32F, 1.0 / 255);
  cv::GaussianBlur(weights, total, {}, kSigma);
  for (int d = 0; d < FeatureMap::kInvariant; ++d) {
    cv::GaussianBlur(map.Plane(d).mul(weights), averaged.Plane(d), {}, kSigma);
    cv::divide(averaged.Plane(d), cv::max(total, kMinWeight), averaged.Plane(d));
  }
  return averaged;
}

}  // namespace

void TextureLearner::Add(int label, const FeatureMap& texture, const cv::Mat& where) {
  std::vector<simd::Planes>& parts = samples_[label];
  if (parts.size() == kMostPictures) {
    constexpr int kPicturesAfterThinning = 16;
    parts.front() = Joined(parts, kPicturesAfterThinning * kSamplesPerPicture);
    parts.resize(1);
  }
  if (const auto sites = texture.Choose(where, kSamplesPerPicture); !sites.empty())
    parts.push_back(texture.At(sites, FeatureMap::kInvariant));
}

void TextureLearner::Discover(const std::vector<FeatureMap>& pictures) {
  const int classes = static_cast<int>(samples_.size());
  std::vector<FeatureMap> averaged;
  std::vector<simd::Planes> parts;
  for (const FeatureMap& picture : pictures) {
    const FeatureMap& map = averaged.emplace_back(Averaged(picture));
    parts.push_back(map.At(map.Choose(map.valid, kSamplesPerPicture), FeatureMap::kInvariant));
  }
  const Samples samples{.points = Joined(parts, 2 * kMostSamples)};
  if (samples.count() == 0) return;
  constexpr double kRidge = 0.02;
  constexpr int kMaxIterations = 25;
  ClassModels groups;
  for (const Gaussian& group :
       Mixture<Gaussian>::Fit(
           samples, {.components = classes, .ridge = kRidge, .max_iterations = kMaxIterations})
           .components) {
    groups.emplace_back(Mixture<Gaussian>{
        .dimension = FeatureMap::kInvariant, .weights = {1}, .components = {group}});
  }
  for (std::size_t i = 0; i < pictures.size(); ++i) {
    const cv::Mat1b labels = CheapestLabels(CostsUnder(groups, averaged[i], 10));
    for (int label = 0; label < classes; ++label) Add(label, pictures[i], labels == label);
  }
}

std::optional<int> TextureLearner::Missing() const {
  const auto missing = std::ranges::find_if(samples_, &std::vector<simd::Planes>::empty);
  return missing == samples_.end() ? std::nullopt : std::optional<int>(missing - samples_.begin());
}

ClassEvidence TextureLearner::Finish() const {
  constexpr int kComponents = 4;
  constexpr double kRidge = 0.05;
  auto models = std::make_shared<ClassModels>(samples_.size());
  tbb::parallel_for(std::size_t{0}, samples_.size(), [&](std::size_t c) {
    (*models)[c] = FitClassModel(Joined(samples_[c], kMostSamples), kComponents, kRidge);
  });
  return [models](const Raster& /*raster*/, const FeatureMap& texture) {
    // A log density this far below the best is clear evidence, and is scaled to a cost of 1.
    constexpr float kCap = 8;
    CostMaps costs = CostsUnder(*models, texture, kCap);
    for (cv::Mat1f& cost : costs) cost /= kCap;
    return costs;
  };
}

ClassEvidence LocalEvidence(LocalModels models, bool relative) {
  return [local = std::make_shared<const LocalModels>(std::move(models)), relative](
             const Raster& raster, const FeatureMap& /*texture*/) -> absl::StatusOr<CostMaps> {
    // Extract fails here, and its error says what size the family needs.
    if (std::min(raster.width(), raster.height()) < local->family.minimum_side())
      return local->family.Extract({.pixels = raster.pixels}).status();
    const Tiling windows = Tiling::AroundCells(raster.pixels.size(), local->window, local->stride);
    CostMaps costs(local->references.size());
    for (cv::Mat1f& cost : costs) cost = cv::Mat1f::zeros(windows.grid());
    tbb::parallel_for(0, windows.grid().area(), [&](int i) {
      const cv::Point site = windows.Tile(i);
      const absl::StatusOr<Signature> own = local->family.Extract(Crop(raster, windows.Box(site)));
      if (!own.ok()) return;  // Too few valid pixels say nothing either way.
      std::vector<double> nearest(costs.size(), std::numeric_limits<double>::max());
      for (std::size_t c = 0; c < costs.size(); ++c) {
        for (const Signature& reference : local->references[c])
          nearest[c] =
              std::min(nearest[c], local->family.space().Divergence(own->data(), reference.data()));
      }
      // This keeps the ratio finite for a window that equals a reference.
      constexpr double kDivergenceFloor = 1e-6;
      const double least = std::ranges::min(nearest);
      for (std::size_t c = 0; c < costs.size(); ++c) {
        costs[c](site) = static_cast<float>(
            relative
                ? std::min(std::log((nearest[c] + kDivergenceFloor) / (least + kDivergenceFloor)),
                           1.0)
                : std::min<double>(nearest[c] - least, kImpossible));
      }
    });
    return costs;
  };
}

}  // namespace weft
