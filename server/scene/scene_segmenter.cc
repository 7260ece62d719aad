#include "server/scene/scene_segmenter.h"

#include <algorithm>
#include <optional>

#include <opencv2/imgproc.hpp>

#include "core/image/overview.h"
#include "core/inspect/class_colours.h"
#include "core/segment/scribbles.h"

namespace weft {
namespace {

// The overlap is wider than any filter or boundary move, so that blocks agree where they meet.
constexpr int kBlock = 768, kBlockStride = 672;

// A map that arrives in parts. A PNG must be held whole, and a GeoTIFF is compressed as it comes.
class MapFile {
 public:
  static absl::StatusOr<MapFile> Create(cv::Size size, bool geotiff, const GeoTiffStyle& style) {
    MapFile file;
    if (geotiff) {
      WEFT_ASSIGN_OR_RETURN(file.writer_, GeoTiffWriter::Create(size, CV_8U, style));
    } else if (CheckPixelLimit(size.width, size.height).ok()) {
      file.whole_.create(size);
    } else {
      return InvalidArgument("{} x {} is too large for a PNG; write the maps as .tif", size.width,
                             size.height);
    }
    return file;
  }

  absl::Status Write(const cv::Mat1b& part, const cv::Rect& place) {
    if (writer_) return writer_->Write(part, place.tl());
    part.copyTo(whole_(place));
    return absl::OkStatus();
  }

  std::string Finish() { return writer_ ? writer_->Finish() : Encode(whole_, ".png"); }

 private:
  std::optional<GeoTiffWriter> writer_;
  cv::Mat1b whole_;
};

cv::Mat1b Resized(const cv::Mat1b& map, cv::Size size) {
  cv::Mat1b resized;
  if (!map.empty()) cv::resize(map, resized, size, 0, 0, cv::INTER_NEAREST);
  return resized;
}

}  // namespace

SceneSegmenter::SceneSegmenter(Scene& scene, const ReadOptions& reading, Progress& progress)
    : scene_(scene),
      reading_(reading),
      progress_(progress),
      blocks_(Tiling::Covering(scene.info().size, kBlock, kBlockStride)) {}

absl::StatusOr<FeatureMap> SceneSegmenter::TextureOf(cv::Point block) {
  if (!progress_.Advance()) return progress_.status();
  WEFT_ASSIGN_OR_RETURN(const RawImage raw, scene_.Read({.window = blocks_.Box(block)}));
  WEFT_ASSIGN_OR_RETURN(const Raster raster, raw.Standardised(reading_));
  return FeatureMap::OfTexture(raster);
}

absl::StatusOr<SegmentClasses> SceneSegmenter::LearnFromScribbles(const Raster& painted) {
  if (const cv::Size size = scene_.info().size; painted.pixels.size() != size) {
    return InvalidArgument("the scribbles are {} x {}, and the image is {} x {}", painted.width(),
                           painted.height(), size.width, size.height);
  }
  WEFT_ASSIGN_OR_RETURN(const Scribbles scribbles, Scribbles::Of(painted));
  const int classes = static_cast<int>(scribbles.names.size());
  TextureLearner learner(classes);
  progress_.Begin("learning", blocks_.count());
  for (int i = 0; i < blocks_.grid().area(); ++i) {
    const cv::Point block = blocks_.Tile(i);
    const cv::Mat1b here = scribbles.labels(blocks_.Box(block));
    if (cv::countNonZero(here != kNoLabel) == 0) continue;
    WEFT_ASSIGN_OR_RETURN(const FeatureMap texture, TextureOf(block));
    for (int label = 0; label < classes; ++label) {
      cv::Mat around;  // A thin stroke stands for what lies around it.
      cv::dilate(here == label, around, cv::Mat1b(9, 9, 1));
      learner.Add(label, texture, around);
    }
  }
  if (const auto missing = learner.Missing())
    return InvalidArgument("the strokes of {} cover no valid pixel", scribbles.names[*missing]);
  return SegmentClasses{
      .labels = scribbles.names, .evidence = learner.Finish(), .pinned = scribbles.labels};
}

absl::StatusOr<SegmentClasses> SceneSegmenter::Discover(int classes) {
  constexpr int kMostBlocks = 12;
  const int blocks = blocks_.grid().area(), probes = std::min(blocks, kMostBlocks);
  std::vector<int> order(blocks);
  for (int i = 0; i < blocks; ++i) order[i] = i;
  Random(0).Shuffle(order);
  order.resize(probes);
  std::ranges::sort(order);  // Some formats can only be read downwards.
  std::vector<FeatureMap> pictures;
  progress_.Begin("learning", probes);
  for (const int i : order) {
    WEFT_ASSIGN_OR_RETURN(pictures.emplace_back(), TextureOf(blocks_.Tile(i)));
  }
  TextureLearner learner(classes);
  learner.Discover(pictures);
  SegmentClasses found{.evidence = learner.Finish()};
  for (int label = 0; label < classes; ++label)
    found.labels.push_back(fmt::format("region {:{}}", label, classes > 10 ? 2 : 1));
  return found;
}

absl::StatusOr<Segmentation> SceneSegmenter::SegmentBlock(const RawImage& span, cv::Point block,
                                                          const SegmentClasses& classes,
                                                          const SegmentOptions& options) const {
  const cv::Rect box = blocks_.Box(block);
  RawImage raw = span;
  raw.raster = Crop(span.raster, box - span.window.tl());
  WEFT_ASSIGN_OR_RETURN(const Raster raster, raw.Standardised(reading_));
  const cv::Mat1b pinned =
      classes.pinned.empty() ? cv::Mat1b() : Resized(classes.pinned(box), raster.pixels.size());
  WEFT_ASSIGN_OR_RETURN(const Segmentation result,
                        Segment(raster, classes.evidence, pinned, options));
  return Segmentation{.labels = Resized(result.labels, box.size()),
                      .confidence = Resized(result.confidence, box.size())};
}

absl::StatusOr<SegmentFiles> SceneSegmenter::Run(const SegmentClasses& classes,
                                                 const SegmentOptions& options,
                                                 const SegmentOutputs& outputs) {
  const cv::Size size = scene_.info().size;
  GeoTiffStyle style = ClassMapStyle(classes.labels, kNoLabel + 1);
  style.geo = scene_.info().geo;
  WEFT_ASSIGN_OR_RETURN(MapFile labels, MapFile::Create(size, outputs.geotiff, style));
  WEFT_ASSIGN_OR_RETURN(MapFile confidence,
                        MapFile::Create(outputs.confidence ? size : cv::Size(1, 1), outputs.geotiff,
                                        {.geo = style.geo, .band_names = {"confidence"}}));
  Overview picture(size), small_labels(size);
  SegmentFiles files{.pixels = std::vector<std::uint64_t>(classes.labels.size()),
                     .palette = style.palette};

  progress_.Begin("segmenting", blocks_.count());
  for (const cv::Rect& span : blocks_.Spans()) {
    WEFT_ASSIGN_OR_RETURN(const RawImage raw, scene_.Read({.window = blocks_.Box(span)}));
    std::vector<absl::StatusOr<Segmentation>> results(span.width);
    WEFT_RETURN_IF_ERROR(progress_.Within().ForEach("", span.width, [&](int i) {
      results[i] = SegmentBlock(raw, {span.x + i, span.y}, classes, options);
    }));
    picture.Add(raw.raster, raw.window);
    for (int i = 0; i < span.width; ++i) {
      WEFT_RETURN_IF_ERROR(results[i].status());
      const cv::Point block(span.x + i, span.y);
      const cv::Rect owned = blocks_.Owned(block), within = owned - blocks_.Box(block).tl();
      const cv::Mat1b part = results[i]->labels(within);
      WEFT_RETURN_IF_ERROR(labels.Write(part, owned));
      if (outputs.confidence)
        WEFT_RETURN_IF_ERROR(confidence.Write(results[i]->confidence(within), owned));
      small_labels.Add({.pixels = part}, owned);
      for (int label = 0; label < std::ssize(files.pixels); ++label)
        files.pixels[label] += cv::countNonZero(part == label);
    }
    progress_.Advance(span.width);
  }
  files.labels = labels.Finish();
  if (outputs.confidence) files.confidence = confidence.Finish();
  if (outputs.overlay) {
    files.overlay = Encode(Overlay(ForDisplay(picture.picture(), picture.picture().pixels.size()),
                                   small_labels.picture().pixels, style.palette),
                           ".png");
  }
  return files;
}

}  // namespace weft
