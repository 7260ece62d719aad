#include "core/segment/segmentation.h"

#include <utility>

#include <oneapi/tbb/parallel_for.h>
#include <opencv2/imgproc.hpp>

namespace weft {
namespace {

template <typename Map>
Map Resized(const Map& map, cv::Size size, int method) {
  Map resized;
  cv::resize(map, resized, size, 0, 0, method);
  return resized;
}

CostMaps Resized(CostMaps costs, cv::Size size) {
  for (cv::Mat1f& cost : costs)
    cost = Resized(cost, size, size.width < cost.cols ? cv::INTER_AREA : cv::INTER_LINEAR);
  return costs;
}

cv::Mat Square(int radius) { return cv::Mat1b((2 * radius) + 1, (2 * radius) + 1, 1); }

cv::Mat1b Near(const cv::Mat& where, int radius) {
  cv::Mat1b near;
  cv::dilate(where, near, Square(radius));
  return near;
}

cv::Mat1b NearBoundaries(const cv::Mat1b& labels, int radius) {
  cv::Mat range;
  cv::morphologyEx(labels, range, cv::MORPH_GRADIENT, Square(radius));
  return range != 0;
}

// Every other class becomes impossible at a site that has pixels of only one pinned class.
void Pin(const cv::Mat1b& pinned, CostMaps& costs) {
  for (int label = 0; !pinned.empty() && label < std::ssize(costs); ++label) {
    const auto any = [&](const cv::Mat& where) {
      return cv::Mat(Resized(cv::Mat1f(where), costs[label].size(), cv::INTER_AREA) > 0);
    };
    costs[label].setTo(kImpossible,
                       any((pinned != label) & (pinned != kNoLabel)) & ~any(pinned == label));
  }
}

class Refiner {
 public:
  Refiner(const Raster& raster, const FeatureMap& texture, const cv::Mat1b& pinned,
          double smoothness)
      : raster_(raster),
        texture_(texture),
        pinned_(pinned),
        smoothness_(static_cast<float>(smoothness)) {}

  // Returns the labels, and leaves in `costs` the evidence that the regions were last decided on.
  cv::Mat1b Run(CostMaps& costs) {
    // These weigh the Potts prior against costs on which 1 is clear evidence.
    constexpr float kFirstSmoothness = 0.6F;
    constexpr float kRefitSmoothness = 0.5F;
    constexpr int kRefits = 2;
    classes_ = static_cast<int>(costs.size());
    const cv::Size coarse = (texture_.size + cv::Size(1, 1)) / 2;
    const CostMaps given = costs = Resized(std::move(costs), coarse);
    labels_ = CheapestLabels(costs);
    Cut({.costs = costs, .smoothness = kFirstSmoothness}, 2);
    for (int round = 0; round < kRefits; ++round) {
      // The given evidence keeps a share, so that a region cannot drift away from its class.
      constexpr float kCap = 12, kGivenShare = 0.3F;
      costs = Resized(CostsUnder(OwnModels(texture_, {.inset = 2, .components = 3, .ridge = 0.1}),
                                 texture_, kCap),
                      coarse);
      for (int label = 0; label < classes_; ++label)
        costs[label] = (costs[label] * ((1 - kGivenShare) / kCap)) + (given[label] * kGivenShare);
      Cut({.costs = costs, .smoothness = kRefitSmoothness}, 1);
    }
    labels_ = Resized(labels_, raster_.pixels.size(), cv::INTER_NEAREST);
    const FeatureMap pixels = FeatureMap::OfPixels(raster_);
    for (const int reach : {10, 4}) SettleBoundaries(pixels, costs, reach);
    return labels_;
  }

 private:
  void Cut(PottsProblem problem, int rounds) {
    for (cv::Mat1f& cost : problem.costs) cost = pinned_.empty() ? cost : cost.clone();
    Pin(pinned_, problem.costs);
    problem.smoothness *= smoothness_;
    RunExpansions(problem, labels_, rounds);
  }

  struct Fitting {
    int inset;      // Samples lie at least this many sites within their regions.
    int depth = 0;  // They lie at most this many sites within, unless it is 0.
    int components;
    double ridge;
  };

  // Fits a model of each class as it looks in this picture.
  ClassModels OwnModels(const FeatureMap& map, const Fitting& fitting) const {
    const cv::Mat1b edge = NearBoundaries(labels_, fitting.inset),
                    allowed = fitting.depth == 0 ? cv::Mat1b(labels_.size(), 255)
                                                 : NearBoundaries(labels_, fitting.depth);
    ClassModels models(classes_);
    tbb::parallel_for(0, classes_, [&](int label) {
      // A region with fewer than kLeast inner sites is sampled at its edge too. kMost bounds the
      // time of a fit.
      constexpr int kLeast = 100, kMost = 3000;
      const cv::Mat own = (labels_ == label) & allowed;
      std::vector<cv::Point> sites = map.Choose(own & ~edge, kMost);
      if (sites.size() < kLeast) sites = map.Choose(own, kMost);
      models[label] =
          FitClassModel(map.At(sites, map.features.rows()), fitting.components, fitting.ridge);
    });
    return models;
  }

  // Lets each boundary move by up to `reach` pixels.
  void SettleBoundaries(const FeatureMap& pixels, const CostMaps& regional, int reach) {
    // No one pixel counts for more than this much log density.
    constexpr float kCap = 4;
    // The regions' evidence keeps a say beside that of single pixels.
    constexpr double kRegionalWeight = 0.5;
    // A step of this many levels of grey, or of an opponent colour, counts as an edge.
    constexpr int kGreyEdge = 30;
    constexpr int kChromaEdge = 10;
    PottsProblem problem{.smoothness = 3, .free = NearBoundaries(labels_, reach)};
    if (cv::countNonZero(problem.free) == 0) return;
    problem.costs = CostsUnder(
        OwnModels(pixels, {.inset = reach / 3, .depth = 30, .components = 5, .ridge = 1}), pixels,
        kCap, problem.free);
    for (int label = 0; label < classes_; ++label) {
      problem.costs[label] += kRegionalWeight * Resized(cv::Mat1f(cv::min(regional[label], 1)),
                                                        pixels.size, cv::INTER_LINEAR);
      problem.costs[label].setTo(kImpossible, ~Near(labels_ == label, reach));
    }
    cv::merge(std::vector<cv::Mat>{pixels.Plane(0) / kGreyEdge, pixels.Plane(1) / kChromaEdge,
                                   pixels.Plane(2) / kChromaEdge},
              problem.contrast);
    Cut(std::move(problem), 1);
  }

  const Raster& raster_;
  const FeatureMap& texture_;
  const cv::Mat1b& pinned_;
  float smoothness_;
  int classes_ = 0;
  cv::Mat1b labels_;
};

cv::Mat1b Confidence(const CostMaps& costs, const cv::Mat1b& labels, double sharpness) {
  // This avoids dividing by 0.
  constexpr float kMinTotal = 1e-20F;
  // The cap keeps the odds far above kMinTotal, even where every class is unlikely.
  constexpr int kMaxCost = 30;
  CostMaps odds(costs.size());
  cv::Mat1f total(costs[0].size(), kMinTotal);
  for (std::size_t label = 0; label < costs.size(); ++label) {
    cv::blur(cv::min(costs[label] * sharpness, kMaxCost), odds[label], {3, 3});
    cv::exp(-odds[label], odds[label]);
    total += odds[label];
  }
  cv::Mat1b confidence = cv::Mat1b::zeros(labels.size());
  for (int label = 0; label < std::ssize(costs); ++label) {
    Resized(cv::Mat1b(odds[label] * 255 / total), labels.size(), cv::INTER_LINEAR)
        .copyTo(confidence, labels == label);
  }
  return confidence;
}

}  // namespace

absl::StatusOr<Segmentation> Segment(const Raster& raster, const ClassEvidence& evidence,
                                     const cv::Mat1b& pinned, const SegmentOptions& options) {
  const cv::Size size = raster.pixels.size();
  if (ValidPixels(raster) == 0)
    return Segmentation{.labels = cv::Mat1b(size, kNoLabel), .confidence = cv::Mat1b::zeros(size)};
  const FeatureMap texture = FeatureMap::OfTexture(raster);
  WEFT_ASSIGN_OR_RETURN(CostMaps costs, evidence(raster, texture));
  Segmentation result;
  if (options.method == SegmentMethod::kRefined) {
    result.labels = Refiner(raster, texture, pinned, options.smoothness).Run(costs);
    // These costs were scaled so that 1 is clear evidence, which a softmax needs scaled up again.
    constexpr int kSharpness = 8;
    result.confidence = Confidence(costs, result.labels, kSharpness);
  } else {
    // Minus the log of a softmax is the divergence itself, but for a term that all classes share.
    cv::Mat1b labels = CheapestLabels(costs);
    RunIcm({.costs = costs, .smoothness = static_cast<float>(options.smoothness)}, labels);
    result.labels = Resized(labels, size, cv::INTER_NEAREST);
    result.confidence = Confidence(costs, result.labels, 1);
  }
  if (!pinned.empty()) pinned.copyTo(result.labels, pinned != kNoLabel);
  if (raster.masked()) result.labels.setTo(kNoLabel, raster.valid == 0);
  result.confidence.setTo(0, result.labels == kNoLabel);
  return result;
}

}  // namespace weft
