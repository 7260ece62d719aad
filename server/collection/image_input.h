// An image as a request brings it.
#pragma once

#include <string>

#include "base/status.h"
#include "core/image/raster.h"
#include "core/signature/family.h"

namespace weft {

struct ImageInput {
  std::string bytes;
  std::string name;  // For error messages.
};

// Equal for two inputs exactly when they would be read the same.
std::string ContentHash(const ImageInput& image);

// The errors of both name the image.
absl::StatusOr<Raster> ReadRaster(const ImageInput& image);
absl::StatusOr<Signature> SignatureOf(const ImageInput& image, const SignatureFamily& family);

}  // namespace weft
