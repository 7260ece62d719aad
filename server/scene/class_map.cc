#include "server/scene/class_map.h"

#include "core/inspect/class_colours.h"

namespace weft {
namespace {

absl::StatusOr<int> ValueOf(const std::optional<RawImage>& tile, const TrainedClassifier& trained,
                            const SignatureFamily& family, const ClassMap& map) {
  if (!tile) return map.nodata;

  WEFT_ASSIGN_OR_RETURN(const Signature signature, tile->Extract(family));
  const Prediction prediction = trained.Predict(signature);
  return prediction.unknown ? map.unknown : prediction.label;
}

}  // namespace

absl::StatusOr<ClassMap> MapClasses(Scene& scene, TileSize tiles, const Collection& collection,
                                    const TrainedClassifier& trained, Progress& progress) {
  const SignatureFamily family = collection.family();
  WEFT_RETURN_IF_ERROR(collection.CheckPixelSize(scene.pixel_size()));
  WEFT_ASSIGN_OR_RETURN(tiles, scene.InOwnPixels(tiles, family));
  const std::vector<std::string>& labels = trained.examples.labels();
  const int classes = trained.examples.classes(), values = classes <= 254 ? 256 : 65536;
  if (classes > values - 2)
    return FailedPrecondition("a map holds up to {} labels, and there are {}", values - 2, classes);
  ClassMap map{
      .unknown = values - 2, .nodata = values - 1, .counts = std::vector<int>(classes + 2)};

  const Tiling tiling = Tiling::AroundCells(scene.info().size, tiles.tile, tiles.stride);
  cv::Mat1i cells(tiling.grid());
  progress.Begin("classifying tiles", tiling.count());
  for (const cv::Rect& span : tiling.Spans()) {
    WEFT_ASSIGN_OR_RETURN(const RawImage raw, scene.Read({.window = tiling.Box(span)}));
    std::vector<absl::StatusOr<int>> results(span.width);
    WEFT_RETURN_IF_ERROR(progress.Within().ForEach("", span.width, [&](int i) {
      results[i] = ValueOf(TileOf(raw, tiling.Box(cv::Point(span.x + i, span.y)), family), trained,
                           family, map);
    }));
    for (int i = 0; i < span.width; ++i) {
      WEFT_ASSIGN_OR_RETURN(const int value, results[i]);
      cells(span.y, span.x + i) = value;
      ++map.counts[value < classes ? value : classes + value - map.unknown];
    }
    progress.Advance(span.width);
  }

  GeoTiffStyle style = ClassMapStyle(labels, values);
  if (scene.info().geo)
    style.geo = scene.info().geo->Resampled({}, cv::Size(tiles.stride, tiles.stride));
  style.metadata.emplace_back(fmt::format("CLASS_{}", map.unknown), "unknown");
  cv::Mat stored;
  cells.convertTo(stored, values == 256 ? CV_8U : CV_16U);
  WEFT_ASSIGN_OR_RETURN(map.geotiff, EncodeGeoTiff(stored, style));
  return map;
}

}  // namespace weft
