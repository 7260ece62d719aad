// Evidence for segmentation: how unlike each class each place of an image is, before any smoothing.
#pragma once

#include <functional>
#include <vector>

#include "core/segment/feature_map.h"
#include "core/signature/family.h"

namespace weft {

// Returns one cost map per class, of any size, that covers the raster. `texture` is the raster's
// FeatureMap::OfTexture. A cost of 1 is clear evidence against a class. The function is safe to
// call from several threads.
using ClassEvidence =
    std::function<absl::StatusOr<CostMaps>(const Raster& raster, const FeatureMap& texture)>;

// Collects samples of each class's texture, in bounded memory. It is not thread-safe.
class TextureLearner {
 public:
  explicit TextureLearner(int classes) : samples_(classes) {}

  // Adds samples of `label` from the parts of the picture where the mask `where` is set. The mask
  // may be of any size, and is stretched over the picture.
  void Add(int label, const FeatureMap& texture, const cv::Mat& where);
  // Sorts the sites of `pictures` into the classes by clustering, for when there are no examples.
  void Discover(const std::vector<FeatureMap>& pictures);

  // Returns the first class without samples, if there is one.
  std::optional<int> Missing() const;
  // Fits a Gaussian mixture to each class, over features that do not change under rotation.
  ClassEvidence Finish() const;

 private:
  std::vector<std::vector<simd::Planes>> samples_;
};

// Describes classes by signatures, to be compared with windows of `window` pixels, `stride` apart.
struct LocalModels {
  SignatureFamily family;
  std::vector<std::vector<Signature>> references;  // Holds some signatures for each class.
  int window = 32, stride = 4;
};

// The cost of a class is the divergence of a window's signature from that class's nearest
// reference, less the least over all classes. If `relative`, it is the log of their ratio instead,
// up to 1, which has one scale for every family.
ClassEvidence LocalEvidence(LocalModels models, bool relative);

}  // namespace weft
