// Features at every site of a grid over an image, and each class's model of them.
#pragma once

#include <optional>
#include <vector>

#include "core/image/raster.h"
#include "core/models/mixture.h"
#include "core/segment/potts.h"

namespace weft {

struct FeatureMap {
  // Texture at three scales, and local colour, at every other pixel. The first kInvariant do not
  // change under rotation; the rest are orientations.
  static FeatureMap OfTexture(const Raster& raster);
  static constexpr int kInvariant = 19;
  // Each pixel's colour, and how its four neighbours differ from it.
  static FeatureMap OfPixels(const Raster& raster);

  // One feature as a picture that points into this.
  cv::Mat1f Plane(int feature) const;
  // The first `dimension` features at `sites`.
  simd::Planes At(const std::vector<cv::Point>& sites, int dimension) const;
  // Up to `most` of the valid sites where `where` is set, evenly spread. `where` may be of any
  // size.
  std::vector<cv::Point> Choose(const cv::Mat& where, int most) const;

  cv::Size size;
  simd::Planes features;  // One row a feature, with the sites in raster order.
  cv::Mat1b valid;
};

// Nothing for a class without samples.
using ClassModels = std::vector<std::optional<Mixture<Gaussian>>>;

std::optional<Mixture<Gaussian>> FitClassModel(simd::Planes samples, int components, double ridge);

// What a class that cannot be somewhere costs there.
inline constexpr float kImpossible = 1e4F;

// How far each class's log density is below the best at each free site, up to `cap`, so that one
// odd site cannot outvote its surroundings. A site that is not valid costs every class the same.
CostMaps CostsUnder(const ClassModels& models, const FeatureMap& map, float cap,
                    const cv::Mat1b& free = {});

}  // namespace weft
