// What a signature family implements. Callers use SignatureFamily instead.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "core/image/raster.h"
#include "core/settings.h"
#include "core/signature/model_space.h"

namespace weft {

struct MinimumSize {
  int side = 0;
  std::string_view way_out;  // Says what to change for smaller images, if anything can be.
};

// Fits a model to an image. Once it is loaded it is immutable, and safe to share between threads.
class Extractor {
 public:
  virtual ~Extractor() = default;

  // Takes whatever is slow to get or may be missing, such as a model file. It is called once,
  // before any other method. If it fails, the error should name the file and the way out:
  // collections of this family then report it, and a later call tries again with a new extractor.
  virtual absl::Status Load() { return absl::OkStatus(); }

  virtual const ModelSpace& space() const = 0;
  virtual MinimumSize minimum_size() const = 0;

  // Returns the parameters of the model of `raster`, which is trimmed and large enough. They must
  // depend on nothing but its valid pixels.
  virtual absl::StatusOr<std::vector<float>> Fit(const Raster& raster) const = 0;
};

// Declares the family's keys to `settings`, and makes an extractor that is not loaded yet. It must
// be quick. If the settings hold a fault, the result is discarded and may be null.
using ExtractorFactory = std::unique_ptr<Extractor> (*)(Settings& settings);

}  // namespace weft
