// Image files to rasters, and back.
#pragma once

#include <string>
#include <string_view>

#include "base/status.h"
#include "core/image/raster.h"

namespace weft {

// Fails, naming the cause, on anything but a whole image in a supported format.
absl::StatusOr<Raster> DecodeImage(std::string_view bytes);

}  // namespace weft
