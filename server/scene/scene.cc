#include "server/scene/scene.h"

#include <algorithm>
#include <cmath>

namespace weft {
namespace {

constexpr int kMaxTile = 4096;
constexpr double kMaxTiles = 1 << 24;

}  // namespace

absl::StatusOr<Scene> Scene::Open(const std::filesystem::path& path, double pixel_size,
                                  const ReadOptions& options) {
  WEFT_ASSIGN_OR_RETURN(auto reader, ImageReader::OpenFile(path, options));
  return Of(std::move(reader), pixel_size);
}

absl::StatusOr<Scene> Scene::Of(std::unique_ptr<ImageReader> reader, double pixel_size) {
  Scene scene;
  scene.reader_ = std::move(reader);
  WEFT_ASSIGN_OR_RETURN(scene.pixel_size_, RawImage::PixelSizeOf(scene.info(), pixel_size));
  if (scene.info().kind == SampleKind::kShallow) return scene;
  // One range serves the whole scene, so it is judged from windows all over it.
  constexpr int kProbe = 128, kProbesAcross = 8;
  const cv::Size size = scene.info().size;
  const Tiling probes = Tiling::Covering(
      size, kProbe, std::max({kProbe, size.width / kProbesAcross, size.height / kProbesAcross}));
  for (int i = 0; i < probes.grid().area(); ++i) {
    WEFT_ASSIGN_OR_RETURN(const Raster raw, scene.reader_->Read(probes.Box(probes.Tile(i))));
    scene.evidence_.Add(raw, scene.info());
  }
  return scene;
}

absl::StatusOr<TileSize> Scene::InOwnPixels(TileSize size, const SignatureFamily& family) const {
  if (size.tile < family.minimum_side()) {
    return InvalidArgument("a tile of {} is too small for {}, which needs {}", size.tile,
                           family.recipe().preset, family.minimum_side());
  }
  const std::optional<double> common = family.reading().pixel_size;
  if (common && pixel_size_ == 0) return ToCommonPixelSize({}, 0, family.reading()).status();
  const double scale = common ? *common / pixel_size_ : 1;
  const double tile = std::ceil((size.tile * scale) - 1e-6),
               stride = size.stride == 0 ? tile : std::round(size.stride * scale);
  if (tile > kMaxTile)
    return InvalidArgument("a tile would be {} of the scene's pixels wide, and the limit is {}",
                           tile, kMaxTile);
  if (stride < 1 || stride > kMaxSceneSide ||
      (info().size.width / stride) * (info().size.height / stride) > kMaxTiles) {
    return InvalidArgument("the stride must be at least a pixel, and give at most {} tiles",
                           kMaxTiles);
  }
  return TileSize{.tile = static_cast<int>(tile), .stride = static_cast<int>(stride)};
}

absl::StatusOr<RawImage> Scene::Read(const Cutout& cutout) {
  RawImage raw{
      .window = cutout.window, .info = info(), .evidence = evidence_, .pixel_size = pixel_size_};
  WEFT_ASSIGN_OR_RETURN(raw.raster, cutout.Read(*reader_));
  // Every probe may have fallen on nodata.
  if (evidence_.empty()) raw.evidence.Add(raw.raster, info());
  return raw;
}

std::optional<RawImage> TileOf(const RawImage& span, const cv::Rect& box,
                               const SignatureFamily& family) {
  RawImage tile = span;
  tile.window = box;
  tile.raster = Crop(span.raster, box - span.window.tl());
  const std::int64_t valid = ValidPixels(tile.raster);
  if (valid == box.area()) return tile;
  if (2 * valid < box.area()) return std::nullopt;
  // The signature's needs are in the collection's pixels. One more allows for rounding between
  // sizes.
  const std::optional<double> common = family.reading().pixel_size;
  const double side =
      common ? (family.minimum_side() + 1) * *common / span.pixel_size : family.minimum_side();
  const Raster trimmed = Trim(tile.raster);
  if (static_cast<double>(valid) < side * side ||
      std::min(trimmed.width(), trimmed.height()) < side)
    return std::nullopt;
  return tile;
}

}  // namespace weft
