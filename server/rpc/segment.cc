#include "server/rpc/segment.h"

#include <algorithm>
#include <set>

#include "core/classify/examples.h"
#include "server/rpc/convert.h"
#include "server/scene/scene_segmenter.h"

namespace weft::rpc {
namespace {

constexpr int kLeastSide = 16, kReferencesAClass = 48;

struct Plan {
  SegmentOptions options;
  ReadOptions reading;
  // Of the windows' own signatures, where the evidence comes from those.
  std::optional<SignatureFamily> family;
  int window = 0;
};

absl::Status CheckClasses(std::size_t count) {
  if (count >= 2 && count <= kMaxSegmentClasses) return absl::OkStatus();
  return InvalidArgument("segmenting needs 2 to {} classes, and there are {}", kMaxSegmentClasses,
                         count);
}

absl::StatusOr<Plan> PlanFrom(const v1::SegmentRequest& request, const ItemStore* items) {
  Settings settings({request.parameters().begin(), request.parameters().end()});
  Plan plan{
      .options = {.method = settings.Choice<SegmentMethod>(
                      "method", "refined",
                      {{"refined", SegmentMethod::kRefined}, {"slides", SegmentMethod::kSlides}}),
                  .smoothness = settings.Real("smoothness", 1, 0, 100)}};
  const bool slides = plan.options.method == SegmentMethod::kSlides;
  if (slides && !request.has_examples() && items == nullptr)
    return InvalidArgument("method=slides takes its classes from examples or a collection");
  if (items != nullptr) {
    plan.family = items->family();
  } else if (slides) {
    const char* preset = settings.Choice<const char*>(
        "model", "copula-gg", {{"copula-gg", "copula-gg"}, {"wavelet-gg", "wavelet-gg"}});
    WEFT_ASSIGN_OR_RETURN(plan.family, SignatureFamily::Create({.preset = preset}));
  }
  plan.reading = items != nullptr ? plan.family->reading() : ReadOptions::Read(settings);
  if (plan.family) {
    const int least = plan.family->minimum_side();
    plan.window =
        settings.Integer("window", std::max(least, slides ? 32 : 48), least, std::max(least, 512));
  }
  WEFT_RETURN_IF_ERROR(settings.Finish("segment").status());
  return plan;
}

ClassEvidence EvidenceOfWindows(const Plan& plan, std::vector<std::vector<Signature>> references) {
  const bool slides = plan.options.method == SegmentMethod::kSlides;
  return LocalEvidence({.family = *plan.family,
                        .references = std::move(references),
                        .window = plan.window,
                        .stride = plan.window / (slides ? 8 : 2)},
                       !slides);
}

absl::StatusOr<SegmentClasses> FromExamples(const v1::SegmentRequest::Examples& given,
                                            const Plan& plan, Progress& progress) {
  std::set<std::string> sorted;
  for (const auto& example : given.examples()) sorted.insert(example.label());
  WEFT_RETURN_IF_ERROR(CheckClasses(sorted.size()));
  SegmentClasses classes{.labels = {sorted.begin(), sorted.end()}};
  TextureLearner learner(static_cast<int>(sorted.size()));
  std::vector<std::vector<Signature>> references(sorted.size());
  std::vector<absl::Status> statuses(sorted.size());
  const auto learn = [&](int label) -> absl::Status {
    for (const auto& example : given.examples()) {
      if (example.label() != classes.labels[label]) continue;
      WEFT_ASSIGN_OR_RETURN(const auto raster, ReadAlone(FromProto(example.image()), plan.reading));
      if (plan.family) {
        WEFT_ASSIGN_OR_RETURN(references[label].emplace_back(),
                              About(example.image().name(), plan.family->Extract(raster)));
        continue;
      }
      // A few blocks of a large example give all the samples that are kept.
      const Tiling blocks = Tiling::Covering(
          raster.pixels.size(), 1024, std::max({1024, raster.width() / 2, raster.height() / 2}));
      for (int i = 0; i < blocks.grid().area(); ++i) {
        const FeatureMap texture = FeatureMap::OfTexture(Crop(raster, blocks.Box(blocks.Tile(i))));
        learner.Add(label, texture, texture.valid);
      }
    }
    return absl::OkStatus();
  };
  WEFT_RETURN_IF_ERROR(progress.ForEach("learning", sorted.size(),
                                        [&](int label) { statuses[label] = learn(label); }));
  for (const absl::Status& status : statuses) WEFT_RETURN_IF_ERROR(status);
  if (const auto missing = learner.Missing(); missing && !plan.family)
    return InvalidArgument("the examples of '{}' have no valid pixel", classes.labels[*missing]);
  classes.evidence =
      plan.family ? EvidenceOfWindows(plan, std::move(references)) : learner.Finish();
  return classes;
}

absl::StatusOr<SegmentClasses> FromCollection(const ItemStore& items, const Plan& plan) {
  WEFT_ASSIGN_OR_RETURN(const IndexSnapshot snapshot, items.candidates().Snapshot());
  const Examples examples(plan.family->space(), snapshot);
  WEFT_RETURN_IF_ERROR(CheckClasses(examples.classes()));
  std::vector<std::vector<Signature>> references(examples.classes());
  Random random(0);
  for (const int i : examples.Balanced(kReferencesAClass * examples.classes(), random)) {
    references[examples.ClassOf(i)].emplace_back(examples.row(i),
                                                 examples.row(i) + examples.space().row_size());
  }
  return SegmentClasses{.labels = examples.labels(),
                        .evidence = EvidenceOfWindows(plan, std::move(references))};
}

absl::StatusOr<SegmentClasses> ClassesFrom(const v1::SegmentRequest& request,
                                           const ItemStore* items, const Plan& plan,
                                           SceneSegmenter& segmenter, Progress& progress) {
  if (request.has_examples()) return FromExamples(request.examples(), plan, progress);
  if (items != nullptr) return FromCollection(*items, plan);
  if (request.has_scribbles()) {
    WEFT_ASSIGN_OR_RETURN(
        const RawImage painted,
        About(request.scribbles().name(), RawImage::Read(FromProto(request.scribbles()), {})));
    return segmenter.LearnFromScribbles(painted.raster);
  }
  WEFT_RETURN_IF_ERROR(CheckClasses(request.regions()));
  return segmenter.Discover(static_cast<int>(request.regions()));
}

absl::StatusOr<Scene> SceneFrom(const v1::Image& image, const Spool::Lease& file,
                                const ReadOptions& reading, const ItemStore* items) {
  if (image.has_region())
    return InvalidArgument("segmenting takes a whole image; make the rest transparent or nodata");
  WEFT_ASSIGN_OR_RETURN(auto reader, file != nullptr ? ImageReader::OpenFile(file->path, reading)
                                                     : ImageReader::Open(image.data(), reading));
  if (const cv::Size size = reader->info().size; std::min(size.width, size.height) < kLeastSide) {
    return InvalidArgument("{0} x {1} is too small to segment, which needs {2} x {2}", size.width,
                           size.height, kLeastSide);
  }
  WEFT_ASSIGN_OR_RETURN(Scene scene, Scene::Of(std::move(reader), image.pixel_size()));
  if (items != nullptr) WEFT_RETURN_IF_ERROR(CheckPixelSize(scene.pixel_size(), *items));
  return scene;
}

}  // namespace

absl::Status Handle(const Call& call, const v1::SegmentRequest& request,
                    const Writer<v1::SegmentResponse>& write) {
  std::shared_ptr<ItemStore> items;
  if (request.has_collection()) {
    WEFT_ASSIGN_OR_RETURN(items, call.store.Open(request.collection()));
  }
  Spool::Lease file;
  if (!request.upload_id().empty()) {
    WEFT_ASSIGN_OR_RETURN(file, call.spool.Borrow(request.upload_id()));
  }
  WEFT_ASSIGN_OR_RETURN(Plan plan, PlanFrom(request, items.get()));
  WEFT_ASSIGN_OR_RETURN(
      Scene scene,
      About(request.image().name(), SceneFrom(request.image(), file, plan.reading, items.get())));
  // The image and its examples share one range, as a collection's images do.
  if (items == nullptr && !plan.reading.value_range && !scene.evidence().empty())
    plan.reading.value_range = scene.evidence().Choose();

  Progress progress = StreamedProgress(call, write);
  SceneSegmenter segmenter(scene, plan.reading, progress);
  WEFT_ASSIGN_OR_RETURN(const SegmentClasses classes,
                        ClassesFrom(request, items.get(), plan, segmenter, progress));
  const SegmentOutputs outputs{.geotiff = request.as_geotiff(),
                               .confidence = request.with_confidence(),
                               .overlay = request.with_overlay()};
  WEFT_ASSIGN_OR_RETURN(SegmentFiles files, About(request.image().name(),
                                                  segmenter.Run(classes, plan.options, outputs)));
  if (file != nullptr) call.spool.Release(std::move(file));

  v1::SegmentResponse response;
  for (std::size_t c = 0; c < classes.labels.size(); ++c) {
    response.add_labels(classes.labels[c]);
    response.add_pixels(files.pixels[c]);
    response.add_colours(fmt::format("#{:02x}{:02x}{:02x}", files.palette[c][2],
                                     files.palette[c][1], files.palette[c][0]));
  }
  response.set_label_map(std::move(files.labels));
  response.set_confidence_map(std::move(files.confidence));
  response.set_overlay(std::move(files.overlay));
  write(response);
  return absl::OkStatus();
}

}  // namespace weft::rpc
