// Features at every site of a grid over an image, and each class's model of them.
#pragma once

#include <optional>
#include <vector>

#include "core/image/raster.h"
#include "core/models/mixture.h"
#include "core/segment/potts.h"

namespace weft {

struct FeatureMap {
  // Computes texture at three scales, and local colour, at every other pixel. The first kInvariant
  // features do not change under rotation, and the rest are orientations.
  static FeatureMap OfTexture(const Raster& raster);
  static constexpr int kInvariant = 19;
  // Computes each pixel's colour, and how the grey of its four neighbours differs from its own.
  static FeatureMap OfPixels(const Raster& raster);

  // Returns one feature as a picture that points into this map.
  cv::Mat1f Plane(int feature) const;
  // Returns the first `dimension` features at `sites`, with one column per site.
  simd::Planes At(const std::vector<cv::Point>& sites, int dimension) const;
  // Returns up to `most` of the valid sites where `where` is set. They are drawn at random, but are
  // the same on every call. `where` may be of any size.
  std::vector<cv::Point> Choose(const cv::Mat& where, int most) const;

  cv::Size size;
  simd::Planes features;  // Each row is a feature, with the sites in raster order.
  cv::Mat1b valid;
};

// Holds one model per class, which is empty for a class without samples.
using ClassModels = std::vector<std::optional<Mixture<Gaussian>>>;

// Fits up to `components` Gaussians, or fewer if samples are scarce. Returns nothing if there are
// none.
std::optional<Mixture<Gaussian>> FitClassModel(simd::Planes samples, int components, double ridge);

// This is the cost of a class at a site where it cannot be.
inline constexpr float kImpossible = 1e4F;

// Returns how far each class's log density is below the best, at each site of `free`, or everywhere
// if that is empty. Costs stop at `cap`, so that one odd site cannot outvote its surroundings. A
// site that is not valid costs every class with a model the same.
CostMaps CostsUnder(const ClassModels& models, const FeatureMap& map, float cap,
                    const cv::Mat1b& free = {});

}  // namespace weft
