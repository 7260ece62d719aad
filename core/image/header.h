// What must be known of a JPEG, PNG, WebP, BMP or PNM file before OpenCV decodes it. OpenCV tells
// none of this: it allocates whatever the header claims, and fills a cut-off JPEG with grey.
#pragma once

#include <cstdint>
#include <string_view>

#include "base/image_format.h"
#include "base/status.h"

namespace weft {

struct ImageHeader {
  std::int64_t width = 0;  // The size is as stored, before any EXIF orientation.
  std::int64_t height = 0;
  // The largest sample that the file declares, or 0 if it declares none.
  int max_value = 0;
  std::string_view exif;      // Points into the file, at the TIFF header of its EXIF block.
  int transparent_grey = -1;  // The sample that a grey PNG declares transparent, or -1.
  int bits = 8;
  bool animated = false;
};

// Parses the header without decoding any pixel. Fails if it gives no size, or if the file's
// structure shows that it ends before its image does.
absl::StatusOr<ImageHeader> ReadHeader(ImageFormat format, std::string_view bytes);

// Returns the orientation, from 1 to 8, that a TIFF file or an EXIF block gives its first image. It
// is 1, upright, if none is given.
int ExifOrientation(std::string_view tiff);

}  // namespace weft
