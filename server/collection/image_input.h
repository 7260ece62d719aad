// An image as a request brings it, and the rules by which it is read.
#pragma once

#include <string>

#include "core/image/region.h"
#include "core/image/scale.h"
#include "server/collection/collection.h"
#include "server/guard/gate.h"

namespace weft {

struct ImageInput {
  std::string bytes;
  std::string name;  // For error messages.
  Region region;
  double pixel_size = 0;  // In metres. Overrides georeferencing unless it is 0.
  // The region and the pixel size as they were sent, to hash and to store. Empty without them.
  std::string encoded_region;
};

// Equal for two inputs exactly when they would be read the same.
std::string ContentHash(const ImageInput& image);

// Some pixels of a file, in the file's units.
struct RawImage {
  // A large image waits until few others are held, so hold only one at a time.
  static absl::StatusOr<RawImage> Read(const ImageInput& image, const ReadOptions& options);
  // `pixel_size` is the user's, or 0.
  static absl::StatusOr<double> PixelSizeOf(const ImageInfo& info, double pixel_size);

  // On the scale of 0 to 255 and at the common pixel size.
  absl::StatusOr<Raster> Standardised(const ReadOptions& options) const;
  absl::StatusOr<Signature> Extract(const SignatureFamily& family) const;
  Placement Place(const std::string& scene = "") const;

  Raster raster;
  cv::Rect window;  // Within its file.
  ImageInfo info;
  RangeEvidence evidence;  // Of the image, or of all of its scene.
  double pixel_size = 0;
  Gate::Permit room;
};

struct HeldRaster : Raster {
  Gate::Permit room;  // Its RawImage's.
};

// For an image that is compared with no other. The errors of these name the image.
absl::StatusOr<HeldRaster> ReadAlone(const ImageInput& image, ReadOptions options);
absl::StatusOr<Signature> SignatureOf(const ImageInput& image, const SignatureFamily& family);
// Also refuses pixels of another size than the collection's.
absl::StatusOr<Signature> SignatureOf(const ImageInput& image, const Collection& collection);

}  // namespace weft
