// Reads JPEG, PNG, WebP, BMP and PNM files, which OpenCV decodes whole.

#include <utility>

#include <opencv2/imgcodecs.hpp>

#include "base/remedy.h"
#include "core/image/header.h"
#include "core/image/readers.h"

namespace weft {
namespace {

class OpenCvReader : public ImageReader {
 public:
  OpenCvReader(std::string_view bytes, ImageFormat format, const ImageHeader& header,
               ReadOptions options)
      : bytes_(bytes), format_(format), header_(header), options_(std::move(options)) {
    ImageInfo info{.size = cv::Size2l(header.width, header.height)};
    if (header.bits == 16 || header.max_value == 65535) {
      info.kind = SampleKind::kInteger;
      info.full_range.high = 65535;
    } else if (header.max_value > 0) {
      info.kind = header.max_value > 255 ? SampleKind::kDeclared : SampleKind::kShallow;
      info.full_range.high = header.max_value;
    }
    Describe(info, ExifOrientation(header.exif));
  }

 private:
  absl::StatusOr<Raster> ReadStored(const cv::Rect& window) override {
    if (whole_.pixels.empty()) {
      WEFT_ASSIGN_OR_RETURN(whole_, Decode());
    }
    return Crop(whole_, window);
  }

  absl::StatusOr<Raster> Decode() const {
    // The WebP decoder insists on unsigned bytes.
    const cv::_InputArray bytes(reinterpret_cast<const std::uint8_t*>(bytes_.data()),
                                static_cast<int>(bytes_.size()));
    const cv::Mat decoded = cv::imdecode(bytes, cv::IMREAD_UNCHANGED);
    if (decoded.cols != header_.width || decoded.rows != header_.height)
      return InvalidArgument("the file is truncated or damaged");
    const int channels = decoded.channels();
    Raster raster{.pixels = decoded};
    if (channels == 4 || !options_.bands.empty()) {
      WEFT_ASSIGN_OR_RETURN(const BandPlan plan, PlanBands({0, 1, 2}, channels, options_));
      std::vector<cv::Mat> planes, chosen;
      cv::split(decoded, planes);
      // This puts the planes in the file's order.
      if (channels > 1) std::swap(planes[0], planes[2]);
      for (const std::vector<int>& bands : plan) chosen.push_back(planes[bands.front()]);
      raster.pixels.release();
      cv::merge(chosen, raster.pixels);
      // Many programs leave a BMP's fourth byte at 0.
      if (channels == 4 && std::ranges::count(options_.bands, 4) == 0 &&
          (format_ != ImageFormat::kBmp || cv::countNonZero(planes[3]) > 0))
        raster.valid = planes[3] != 0;
    }
    if (header_.transparent_grey >= 0 && channels == 1) {
      // OpenCV stretches samples of fewer than 8 bits to 8.
      raster.valid = decoded != header_.transparent_grey *
                                    (header_.bits < 8 ? 255 / ((1 << header_.bits) - 1) : 1);
    }
    if (raster.pixels.depth() != CV_8U) raster.pixels.convertTo(raster.pixels, CV_32F);
    return raster;
  }

  std::string_view bytes_;
  ImageFormat format_;
  ImageHeader header_;
  ReadOptions options_;
  Raster whole_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<ImageReader>> OpenWithOpenCv(std::string_view bytes,
                                                            ImageFormat format,
                                                            const ReadOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const ImageHeader header, ReadHeader(format, bytes));
  WEFT_RETURN_IF_ERROR(CheckPixelLimit(header.width, header.height));
  if (!std::in_range<int>(bytes.size()))
    return InvalidArgument("a file of this format must be under 2 GiB; save it as a TIFF");
  if (header.animated && (format == ImageFormat::kWebp || options.page != 1)) {
    return Advise(
        InvalidArgument("the file is an animation, of which only a PNG's first page can be read"),
        remedy::kSetPage);
  }
  WEFT_RETURN_IF_ERROR(CheckPage(1, options));
  if (format == ImageFormat::kJpeg && header.bits != 8)
    return InvalidArgument("this JPEG has {} bits a sample; save it as a TIFF or PNG", header.bits);
  return std::make_unique<OpenCvReader>(bytes, format, header, options);
}

}  // namespace weft
