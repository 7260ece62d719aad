// Puts samples on the scale of 0 to 255, and pixels on a common size.
#pragma once

#include <optional>

#include "core/image/image_reader.h"

namespace weft {

// Gathers the extent of the samples of images with more than 8 bits, to choose one range for them
// all.
class RangeEvidence {
 public:
  // Adds one image, with `raw` in the file's units. An image of 8 bits or fewer adds nothing.
  void Add(const Raster& raw, const ImageInfo& info);

  // Takes in the evidence of other images. The order makes no difference.
  void Add(const RangeEvidence& other);

  bool empty() const { return images_ == 0; }

  // Returns the range of the bits that the files declare. Failing that, it is 0 to 1 for floats
  // that lie about there. Otherwise it is that of the fewest bits, of 8, 10, 12, 14, 16 and so on,
  // that hold all but 0.1 % of each image's samples. Fewer than eight images of integers might all
  // be dark, so they never give under 12 bits.
  ValueRange Choose() const;

 private:
  friend absl::StatusOr<ValueRange> RangeFor(const ImageInfo& info, const RangeEvidence& own,
                                             const ReadOptions& options);

  int images_ = 0;
  bool floats_ = true;
  double low_ = 0, high_ = 0, declared_ = 0;
};

// Returns the range to read one image with, where `own` is the evidence of that image alone. Fails
// if `options` give a range for fractions and the image's integers leave their own in doubt.
absl::StatusOr<ValueRange> RangeFor(const ImageInfo& info, const RangeEvidence& own,
                                    const ReadOptions& options);

// Maps `range` to 0 to 255, without clipping to it. Fails if over 1 % of the samples lie far
// outside the range on one side.
absl::StatusOr<Raster> ToStandardScale(Raster raw, const ValueRange& range);

// Resamples from pixels of `size` metres to the size that `options` ask for, if they ask for one.
// In that case it fails if `size` is 0, which means unknown, or the result would be too large.
absl::StatusOr<Raster> ToCommonPixelSize(Raster raster, double size, const ReadOptions& options);

}  // namespace weft
