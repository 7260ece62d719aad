#include "core/image/decode.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>

#include "base/image_format.h"
#include "core/image/header.h"

namespace weft {

absl::StatusOr<Raster> DecodeImage(std::string_view bytes) {
  if (bytes.empty()) return InvalidArgument("the file is empty");
  const auto format = SniffImageFormat(bytes);
  if (!format) return InvalidArgument("this is not an image in a format that Weft reads");
  if (*format < ImageFormat::kTiff) WEFT_RETURN_IF_ERROR(ReadHeader(*format, bytes).status());
  cv::Mat pixels = cv::imdecode(cv::_InputArray(bytes.data(), static_cast<int>(bytes.size())),
                                cv::IMREAD_ANYCOLOR | cv::IMREAD_ANYDEPTH);
  if (pixels.empty()) return InvalidArgument("the file is truncated or damaged");
  if (pixels.depth() != CV_8U)
    pixels.convertTo(pixels, CV_32F, pixels.depth() == CV_16U ? 1.0 / 257 : 255);
  return Raster{.pixels = pixels};
}

}  // namespace weft
