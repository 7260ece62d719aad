#include "server/collection/image_input.h"

#include <openssl/sha.h>

#include "core/image/decode.h"

namespace weft {

std::string ContentHash(const ImageInput& image) {
  std::string hash(SHA256_DIGEST_LENGTH, '\0');
  SHA256(reinterpret_cast<const unsigned char*>(image.bytes.data()), image.bytes.size(),
         reinterpret_cast<unsigned char*>(hash.data()));
  return hash;
}

absl::StatusOr<Raster> ReadRaster(const ImageInput& image) {
  return About(image.name, DecodeImage(image.bytes));
}

absl::StatusOr<Signature> SignatureOf(const ImageInput& image, const SignatureFamily& family) {
  WEFT_ASSIGN_OR_RETURN(const Raster raster, ReadRaster(image));
  return About(image.name, family.Extract(raster));
}

}  // namespace weft
