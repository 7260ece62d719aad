// What says, before any smoothing, how unlike each class each place of an image is.
#pragma once

#include <functional>
#include <vector>

#include "core/segment/feature_map.h"
#include "core/signature/family.h"

namespace weft {

// Maps of any size that cover the raster, whose FeatureMap::OfTexture is given too. A cost of 1 is
// clear evidence against a class. Safe to call from several threads.
using ClassEvidence =
    std::function<absl::StatusOr<CostMaps>(const Raster& raster, const FeatureMap& texture)>;

// Collects samples of each class's texture, in bounded memory.
class TextureLearner {
 public:
  explicit TextureLearner(int classes) : samples_(classes) {}

  // The parts of the picture where `where`, of any size, is set.
  void Add(int label, const FeatureMap& texture, const cv::Mat& where);
  // Sorts the sites of `pictures` into the classes by itself.
  void Discover(const std::vector<FeatureMap>& pictures);

  // The first class without samples, if there is one.
  std::optional<int> Missing() const;
  // A Gaussian mixture a class, over features that do not change under rotation.
  ClassEvidence Finish() const;

 private:
  std::vector<std::vector<simd::Planes>> samples_;
};

struct LocalModels {
  SignatureFamily family;
  std::vector<std::vector<Signature>> references;  // Some for each class.
  int window = 32, stride = 4;
};

// The divergence of each window's own signature from each class's nearest reference. If `relative`,
// the log of its ratio to the least instead, which has one scale for every family.
ClassEvidence LocalEvidence(LocalModels models, bool relative);

}  // namespace weft
