#include "client/cli/image_flags.h"

#include <cmath>
#include <regex>

#include "client/cli/arguments.h"
#include "client/cli/files.h"

namespace weft::cli {
namespace {

absl::Status FillBox(const std::string& text, v1::Box& box) {
  static const std::regex kGeometry(R"((\d+)[xX](\d+)\+(\d+)\+(\d+))");
  const std::vector<double> numbers =
      ParseNumbers(std::regex_replace(text.substr(0, 100), kGeometry, "$3,$4,$1,$2"));
  if (numbers.size() != 4 || std::ranges::any_of(numbers, [](double n) {
        return n != std::floor(n) || std::abs(n) > 1e9;
      })) {
    return WrongUsage(fmt::format("--region {} is not X,Y,W,H or WxH+X+Y, in whole pixels", text));
  }
  box.set_x(static_cast<int>(numbers[0]));
  box.set_y(static_cast<int>(numbers[1]));
  box.set_width(static_cast<int>(numbers[2]));
  box.set_height(static_cast<int>(numbers[3]));
  return absl::OkStatus();
}

absl::Status FillPolygon(const std::string& text, v1::Polygon& polygon) {
  const std::vector<double> numbers = ParseNumbers(text);
  if (numbers.size() < 6 || numbers.size() % 2 != 0)
    return WrongUsage("--polygon takes three or more points in pixels, as in \"0,0 90,0 0,70\"");
  v1::Polygon::Ring& ring = *polygon.add_rings();
  for (std::size_t i = 0; i < numbers.size(); i += 2) {
    v1::Point& point = *ring.add_points();
    point.set_x(numbers[i]);
    point.set_y(numbers[i + 1]);
  }
  return absl::OkStatus();
}

}  // namespace

void ImageFlags::Declare(Flags& flags) {
  flags.Optional("--region", &box_, "X,Y,W,H: use only this rectangle of pixels");
  flags.Optional("--polygon", &polygon_, "\"X,Y X,Y X,Y ...\": use only the pixels inside");
  flags.Optional("--mask", &mask_,
                 "An image of the same size; use only the pixels where it is not black");
  flags.Optional("--pixel-size", &pixel_size_, "In metres, for an image that is not georeferenced");
}

absl::StatusOr<v1::Image> ImageFlags::BaseImage() const {
  if (std::ranges::count(std::array{box_.empty(), polygon_.empty(), mask_.empty()}, false) > 1)
    return WrongUsage("give only one of --region, --polygon and --mask");
  v1::Image image;
  image.set_pixel_size(pixel_size_.value_or(0));
  if (!box_.empty()) WEFT_RETURN_IF_ERROR(FillBox(box_, *image.mutable_region()->mutable_box()));
  if (!polygon_.empty())
    WEFT_RETURN_IF_ERROR(FillPolygon(polygon_, *image.mutable_region()->mutable_polygon()));
  if (!mask_.empty()) {
    WEFT_ASSIGN_OR_RETURN(*image.mutable_region()->mutable_mask(), ReadFile(mask_));
  }
  return image;
}

absl::StatusOr<v1::Image> ImageFlags::Read(const std::string& path) const {
  WEFT_ASSIGN_OR_RETURN(const v1::Image base_image, BaseImage());
  return ReadImage({.path = path}, base_image);
}

void TilingFlags::Declare(Flags& flags) {
  flags.Optional(
      "--tile", &tile_,
      "Treat each image as a scene, of any size, and cut it into squares of this many pixels");
  flags.Optional("--stride", &stride_,
                 "Pixels from one tile to the next; the tile's side by default");
}

absl::StatusOr<std::optional<v1::Tiling>> TilingFlags::Tiling() const {
  if (stride_ && (!tile_ || *stride_ == 0))
    return WrongUsage("--stride goes with --tile, and is at least 1");
  if (!tile_) return std::optional<v1::Tiling>();
  v1::Tiling tiling;
  tiling.set_tile(*tile_);
  tiling.set_stride(stride_.value_or(0));
  return tiling;
}

}  // namespace weft::cli
