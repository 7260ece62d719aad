// Puts samples on the scale of 0 to 255, and pixels on a common size.
#pragma once

#include <optional>

#include "core/image/image_reader.h"

namespace weft {

// What the samples of some deep images look like.
class RangeEvidence {
 public:
  // `raw` is in the file's units. A shallow image adds nothing.
  void Add(const Raster& raw, const ImageInfo& info);

  bool empty() const { return images_ == 0; }

  // The bits that the files declare; else 0 to 1 for floats that lie about there; else the fewest
  // bits, of 8, 10, 12, 14, 16 and so on, that hold all but 0.1 % of each image's samples. Fewer
  // than eight images of integers might all be dark, so they never give under 12 bits.
  ValueRange Choose() const;

 private:
  friend absl::StatusOr<ValueRange> RangeFor(const ImageInfo& info, const RangeEvidence& own,
                                             const ReadOptions& options);

  int images_ = 0;
  bool floats_ = true;
  double low_ = 0, high_ = 0, declared_ = 0;
};

// The range to read one image with, given the evidence of that image alone.
absl::StatusOr<ValueRange> RangeFor(const ImageInfo& info, const RangeEvidence& own,
                                    const ReadOptions& options);

// Nothing is clipped. Fails if over 1 % of the samples lie far outside the range.
absl::StatusOr<Raster> ToStandardScale(Raster raw, const ValueRange& range);

// Resamples from pixels of `size` metres, 0 if that is unknown, to those that `options` ask for.
absl::StatusOr<Raster> ToCommonPixelSize(Raster raster, double size, const ReadOptions& options);

}  // namespace weft
