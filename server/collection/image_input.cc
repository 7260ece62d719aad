#include "server/collection/image_input.h"

#include <algorithm>
#include <cmath>

#include "base/limits.h"
#include "server/collection/sha256.h"

namespace weft {
namespace {

// A small file may decode to gigabytes, which the limits on requests cannot see.
absl::StatusOr<Gate::Permit> RoomFor(cv::Size2l size) {
  constexpr std::int64_t kSmall = 4 << 20;
  static Gate pixels("large images", kMaxImagePixels, std::numeric_limits<std::size_t>::max());
  return size.area() <= kSmall ? Gate::Permit() : pixels.Enter(size.area(), [] { return false; });
}

}  // namespace

std::string ContentHash(const ImageInput& image) {
  return Sha256().Add(image.bytes).Add(image.encoded_region).Finish();
}

absl::StatusOr<double> RawImage::PixelSizeOf(const ImageInfo& info, double pixel_size) {
  if (!(pixel_size >= 0 && pixel_size < 1e9))
    return InvalidArgument("the pixel size is {}, and must be a positive number of metres",
                           pixel_size);
  return pixel_size == 0 && info.geo ? info.geo->PixelSize() : pixel_size;
}

absl::StatusOr<RawImage> RawImage::Read(const ImageInput& image, const ReadOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const auto reader, ImageReader::Open(image.bytes, options));
  WEFT_ASSIGN_OR_RETURN(const Gate::Permit room, RoomFor(reader->info().size));
  WEFT_ASSIGN_OR_RETURN(const Cutout cutout, Cutout::Of(image.region, reader->info()));
  RawImage raw{.window = cutout.window, .info = reader->info(), .room = room};
  WEFT_ASSIGN_OR_RETURN(raw.pixel_size, PixelSizeOf(raw.info, image.pixel_size));
  WEFT_ASSIGN_OR_RETURN(raw.raster, cutout.Read(*reader));
  raw.evidence.Add(raw.raster, raw.info);
  return raw;
}

absl::StatusOr<Raster> RawImage::Standardised(const ReadOptions& options) const {
  WEFT_ASSIGN_OR_RETURN(const ValueRange range, RangeFor(info, evidence, options));
  WEFT_ASSIGN_OR_RETURN(Raster scaled, ToStandardScale(raster, range));
  return ToCommonPixelSize(std::move(scaled), pixel_size, options);
}

absl::StatusOr<Signature> RawImage::Extract(const SignatureFamily& family) const {
  WEFT_ASSIGN_OR_RETURN(const Raster standard, Standardised(family.reading()));
  return family.Extract(standard);
}

Placement RawImage::Place(const std::string& scene) const {
  Placement placement{.scene = scene,
                      .box = {window.x, window.y, window.width, window.height},
                      .pixel_size = pixel_size};
  if (!info.geo) return placement;
  // Anticlockwise on a map with north up, as GeoJSON asks.
  for (const cv::Point corner : {window.tl(), cv::Point(window.x, window.br().y), window.br(),
                                 cv::Point(window.br().x, window.y)}) {
    if (const auto place = info.geo->ToLonLat(corner))
      placement.footprint.push_back({place->x, place->y});
  }
  if (placement.footprint.size() < 4) placement.footprint.clear();
  return placement;
}

absl::StatusOr<HeldRaster> ReadAlone(const ImageInput& image, ReadOptions options) {
  WEFT_ASSIGN_OR_RETURN(const RawImage raw, About(image.name, RawImage::Read(image, options)));
  if (!options.value_range && raw.info.kind == SampleKind::kFloat && !raw.evidence.empty())
    options.value_range = raw.evidence.Choose();
  WEFT_ASSIGN_OR_RETURN(Raster raster, About(image.name, raw.Standardised(options)));
  return HeldRaster{std::move(raster), raw.room};
}

absl::StatusOr<Signature> SignatureOf(const ImageInput& image, const SignatureFamily& family) {
  WEFT_ASSIGN_OR_RETURN(const RawImage raw,
                        About(image.name, RawImage::Read(image, family.reading())));
  return About(image.name, raw.Extract(family));
}

absl::StatusOr<Signature> SignatureOf(const ImageInput& image, const Collection& collection) {
  const SignatureFamily family = collection.family();
  WEFT_ASSIGN_OR_RETURN(const RawImage raw,
                        About(image.name, RawImage::Read(image, family.reading())));
  WEFT_RETURN_IF_ERROR(About(image.name, collection.CheckPixelSize(raw.pixel_size)));
  return About(image.name, raw.Extract(family));
}

}  // namespace weft
