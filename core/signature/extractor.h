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
  std::string_view way_out;  // What to change for smaller images, if anything can.
};

// Immutable, and safe to share between threads.
class Extractor {
 public:
  virtual ~Extractor() = default;

  virtual const ModelSpace& space() const = 0;
  virtual MinimumSize minimum_size() const = 0;

  // The parameters of the model of `raster`, which is trimmed and large enough. They depend on
  // nothing but the valid pixels.
  virtual std::vector<float> Fit(const Raster& raster) const = 0;
};

// Declares the family's keys to `settings`. If they hold a fault, the result is discarded
// and may be null.
using ExtractorFactory = std::unique_ptr<Extractor> (*)(Settings& settings);

}  // namespace weft
