// The default signature: one Gaussian over log-tensor features at four scales, which do not change
// under rotation or mirroring, and one over colour. docs/signatures.md has the formulas.
#pragma once

#include <vector>

#include "core/signature/extractor.h"
#include "core/tensor/product_stream.h"

namespace weft {

std::unique_ptr<Extractor> MakeMultiscale(Settings& settings);

// The features at each site, before they are turned to an image's axes, one row at a time.
class MultiscaleStream {
 public:
  // Keeps a reference to `grey`. `stride` is a power of 2, and `floor` is added to each eigenvalue.
  MultiscaleStream(const GreyImage& grey, int scales, int stride, float floor);

  int width() const { return streams_[0].width(); }
  int height() const { return streams_[0].height(); }
  // Laid out as simd::MultiscaleFeatures writes it, and valid until the next call.
  const simd::Planes& Next();

 private:
  float floor_;
  std::vector<ProductStream> streams_;
  std::vector<const simd::Planes*> products_;
  simd::Planes features_;
};

}  // namespace weft
