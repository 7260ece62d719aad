#include "core/image/image_reader.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include <opencv2/core.hpp>

#include "base/limits.h"
#include "base/remedy.h"
#include "core/image/gdal.h"
#include "core/image/header.h"
#include "core/image/readers.h"

namespace weft {
namespace {

// Undoes an EXIF orientation, by a transposition and then by mirroring.
struct Turn {
  explicit Turn(int orientation)
      : transpose(orientation >= 5),
        mirror_x(orientation == 2 || orientation == 3 || orientation == 6 || orientation == 7),
        mirror_y(orientation == 3 || orientation == 4 || orientation >= 7) {}

  cv::Rect Stored(cv::Rect seen, cv::Size size) const {
    if (mirror_x) seen.x = size.width - seen.br().x;
    if (mirror_y) seen.y = size.height - seen.br().y;
    return transpose ? cv::Rect(seen.y, seen.x, seen.height, seen.width) : seen;
  }

  cv::Mat Seen(const cv::Mat& stored) const {
    cv::Mat upright = transpose && !stored.empty() ? stored.t() : stored, mirrored;
    if (upright.empty() || (!mirror_x && !mirror_y)) return upright;
    cv::flip(upright, mirrored, mirror_x && mirror_y ? -1 : static_cast<int>(mirror_x));
    return mirrored;
  }

  bool transpose, mirror_x, mirror_y;
};

absl::StatusOr<ImageFormat> FormatOf(std::string_view bytes) {
  if (bytes.empty()) return InvalidArgument("the file is empty");
  if (const auto format = SniffImageFormat(bytes)) return *format;
  return InvalidArgument(
      "this is not an image that Weft reads: JPEG, PNG, WebP, BMP, PNM, TIFF or JPEG 2000");
}

}  // namespace

absl::StatusOr<std::unique_ptr<ImageReader>> ImageReader::Open(std::string_view bytes,
                                                               const ReadOptions& options) {
  if (bytes.size() > kMaxImageBytes)
    return Advise(InvalidArgument("the file is over the limit of {} MiB", kMaxImageBytes >> 20),
                  remedy::kTile);
  WEFT_ASSIGN_OR_RETURN(const ImageFormat format, FormatOf(bytes));
  if (format != ImageFormat::kTiff && format != ImageFormat::kJpeg2000)
    return OpenWithOpenCv(bytes, format, options);
  auto memory = std::make_unique<MemoryFile>(bytes);
  const std::string path = memory->path();
  return OpenWithGdal(path, std::move(memory), format, ExifOrientation(bytes), options);
}

absl::StatusOr<std::unique_ptr<ImageReader>> ImageReader::OpenFile(
    const std::filesystem::path& path, const ReadOptions& options) {
  std::error_code error;
  const std::size_t size = std::filesystem::file_size(path, error);
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  void* start =
      error || size == 0 ? nullptr : mmap(nullptr, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  close(descriptor);
  if (error || start == MAP_FAILED) return Internal("cannot read the uploaded scene");
  const std::shared_ptr<void> mapping(start, [size](void* address) { munmap(address, size); });
  const std::string_view bytes(static_cast<const char*>(start), size);

  WEFT_ASSIGN_OR_RETURN(const ImageFormat format, FormatOf(bytes));
  if (format == ImageFormat::kWebp || format == ImageFormat::kBmp || format == ImageFormat::kPnm) {
    WEFT_ASSIGN_OR_RETURN(auto reader, OpenWithOpenCv(bytes, format, options));
    reader->file_ = mapping;
    return reader;
  }
  int orientation = ExifOrientation(bytes);
  if (format == ImageFormat::kJpeg || format == ImageFormat::kPng) {
    WEFT_ASSIGN_OR_RETURN(const ImageHeader header, ReadHeader(format, bytes));
    orientation = ExifOrientation(header.exif);
  }
  return OpenWithGdal(path, nullptr, format, orientation, options);
}

void ImageReader::Describe(ImageInfo info, int orientation) {
  info_ = std::move(info);
  // A georeference already says which way up the rows lie.
  orientation_ = info_.geo ? 1 : orientation;
  if (Turn(orientation_).transpose) std::swap(info_.size.width, info_.size.height);
}

absl::StatusOr<Raster> ImageReader::Read(const cv::Rect& window) {
  WEFT_RETURN_IF_ERROR(CheckPixelLimit(window.width, window.height));
  const Turn turn(orientation_);
  WEFT_ASSIGN_OR_RETURN(const Raster stored, ReadStored(turn.Stored(window, info_.size)));
  Raster raster{.pixels = turn.Seen(stored.pixels), .valid = turn.Seen(stored.valid)};
  if (raster.masked() && ValidPixels(raster) == window.area()) raster.valid.release();
  if (info_.geo) raster.geo = info_.geo->Resampled(window.tl(), {1, 1});
  return raster;
}

absl::Status CheckPixelLimit(std::int64_t width, std::int64_t height) {
  if (width <= kMaxSceneSide && height <= kMaxSceneSide && width * height <= kMaxImagePixels)
    return absl::OkStatus();
  return Advise(InvalidArgument("{} x {} is over the limit of {} pixels for one image or region",
                                width, height, kMaxImagePixels),
                remedy::kTile);
}

absl::Status CheckPage(int pages, const ReadOptions& options) {
  if (options.page > pages)
    return InvalidArgument("page={} was asked for, and the file has {}", *options.page, pages);
  if (options.page || pages == 1) return absl::OkStatus();
  return Advise(InvalidArgument("the file has {} pages", pages), remedy::kSetPage);
}

absl::StatusOr<BandPlan> PlanBands(const std::vector<int>& colours, int bands,
                                   const ReadOptions& options) {
  BandPlan plan;
  for (const int band : options.bands) {
    if (band > bands)
      return InvalidArgument("the setting bands asks for band {}, and the file has {}", band,
                             bands);
    plan.insert(plan.begin(), {band - 1});
  }
  if (!plan.empty()) return plan;
  if (colours.size() < 3) return BandPlan{colours};
  // Three runs of bands, the last the longest, stand for red, green and blue. So none is left out.
  for (std::size_t run = 3; run > 0; --run) {
    plan.emplace_back(colours.begin() + ((run - 1) * colours.size() / 3),
                      colours.begin() + (run * colours.size() / 3));
  }
  return plan;
}

}  // namespace weft
