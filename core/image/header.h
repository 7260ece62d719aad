// What must be known of a JPEG, PNG, WebP, BMP or PNM file before OpenCV decodes it. OpenCV tells
// none of this: it allocates whatever the header claims, and fills a cut-off JPEG with grey.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/image_format.h"
#include "base/status.h"

namespace weft {

struct ImageHeader {
  std::int64_t width = 0;  // As stored, before any EXIF orientation.
  std::int64_t height = 0;
  int max_value = 0;          // The largest sample, where the file declares one. Otherwise 0.
  std::string_view exif;      // From the TIFF header on. Points into the file.
  int transparent_grey = -1;  // The sample that a grey PNG declares transparent.
  int bits = 8;
  bool animated = false;
};

// Fails if the file ends before its image does, as far as its structure shows.
absl::StatusOr<ImageHeader> ReadHeader(ImageFormat format, std::string_view bytes);

// The orientation, from 1 to 8, that a TIFF file or an EXIF block gives its first image.
int ExifOrientation(std::string_view tiff);

}  // namespace weft
