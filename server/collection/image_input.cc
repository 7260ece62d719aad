#include "server/collection/image_input.h"

#include "core/image/decode.h"
#include "server/collection/sha256.h"

namespace weft {

std::string ContentHash(const ImageInput& image) { return Sha256().Add(image.bytes).Finish(); }

absl::StatusOr<Raster> ReadRaster(const ImageInput& image) {
  return About(image.name, DecodeImage(image.bytes));
}

absl::StatusOr<Signature> SignatureOf(const ImageInput& image, const SignatureFamily& family) {
  WEFT_ASSIGN_OR_RETURN(const Raster raster, ReadRaster(image));
  return About(image.name, family.Extract(raster));
}

}  // namespace weft
