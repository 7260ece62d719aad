#include "server/scene/segment_job.h"

#include <algorithm>
#include <set>

#include "core/classify/examples.h"

namespace weft {
namespace {

using LabelledImages = std::vector<SegmentJob::Example>;

constexpr int kLeastSide = 16;
// Every window is compared with each of these, so they bound the time.
constexpr int kReferencesPerClass = 48;

struct Plan {
  SegmentOptions options;
  ReadOptions reading;
  // It is set if the evidence comes from the signatures of sliding windows.
  std::optional<SignatureFamily> family;
  int window = 0;
};

absl::Status CheckClasses(std::size_t count) {
  if (count >= 2 && count <= kMaxSegmentClasses) return absl::OkStatus();
  return InvalidArgument("segmenting needs 2 to {} classes, and there are {}", kMaxSegmentClasses,
                         count);
}

absl::StatusOr<Plan> PlanFor(const SegmentJob& job, const Collection* collection) {
  Settings settings(job.parameters);
  Plan plan{
      .options = {.method = settings.Choice<SegmentMethod>(
                      "method", "refined",
                      {{"refined", SegmentMethod::kRefined}, {"slides", SegmentMethod::kSlides}}),
                  .smoothness = settings.Real("smoothness", 1, 0, 100)}};
  const bool slides = plan.options.method == SegmentMethod::kSlides;
  if (slides && !std::holds_alternative<LabelledImages>(job.classes) && collection == nullptr)
    return InvalidArgument("method=slides takes its classes from examples or a collection");
  if (collection != nullptr) {
    plan.family = collection->family();
  } else if (slides) {
    const char* preset = settings.Choice<const char*>(
        "model", "copula-gg", {{"copula-gg", "copula-gg"}, {"wavelet-gg", "wavelet-gg"}});
    WEFT_ASSIGN_OR_RETURN(plan.family, SignatureFamily::Create({.preset = preset}));
  }
  plan.reading = collection != nullptr ? plan.family->reading() : ReadOptions::Read(settings);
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

absl::StatusOr<SegmentClasses> FromExamples(const LabelledImages& given, const Plan& plan,
                                            Progress& progress) {
  std::set<std::string> sorted;
  for (const auto& example : given) sorted.insert(example.label);
  WEFT_RETURN_IF_ERROR(CheckClasses(sorted.size()));
  SegmentClasses classes{.labels = {sorted.begin(), sorted.end()}};
  TextureLearner learner(static_cast<int>(sorted.size()));
  std::vector<std::vector<Signature>> references(sorted.size());
  std::vector<absl::Status> statuses(sorted.size());
  const auto learn = [&](int label) -> absl::Status {
    for (const auto& example : given) {
      if (example.label != classes.labels[label]) continue;
      WEFT_ASSIGN_OR_RETURN(const auto raster, ReadAlone(example.image, plan.reading));
      if (plan.family) {
        WEFT_ASSIGN_OR_RETURN(references[label].emplace_back(),
                              About(example.image.name, plan.family->Extract(raster)));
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

absl::StatusOr<SegmentClasses> FromCollection(Collection& collection, const Plan& plan) {
  WEFT_ASSIGN_OR_RETURN(const IndexSnapshot snapshot, collection.Snapshot());
  const Examples examples(plan.family->space(), snapshot);
  WEFT_RETURN_IF_ERROR(CheckClasses(examples.classes()));
  std::vector<std::vector<Signature>> references(examples.classes());
  Random random(0);
  for (const int i : examples.Balanced(kReferencesPerClass * examples.classes(), random)) {
    references[examples.ClassOf(i)].emplace_back(examples.row(i),
                                                 examples.row(i) + examples.space().row_size());
  }
  return SegmentClasses{.labels = examples.labels(),
                        .evidence = EvidenceOfWindows(plan, std::move(references))};
}

absl::StatusOr<SegmentClasses> ClassesFor(const SegmentJob& job, Collection* collection,
                                          const Plan& plan, SceneSegmenter& segmenter,
                                          Progress& progress) {
  if (const auto* examples = std::get_if<LabelledImages>(&job.classes))
    return FromExamples(*examples, plan, progress);
  if (collection != nullptr) return FromCollection(*collection, plan);
  if (const auto* scribbles = std::get_if<SegmentJob::Scribbles>(&job.classes)) {
    WEFT_ASSIGN_OR_RETURN(const RawImage painted,
                          About(scribbles->image.name, RawImage::Read(scribbles->image, {})));
    return segmenter.LearnFromScribbles(painted.raster);
  }
  const int count = std::get<SegmentJob::Regions>(job.classes).count;
  WEFT_RETURN_IF_ERROR(CheckClasses(count));
  return segmenter.Discover(count);
}

absl::StatusOr<Scene> SceneOf(const SegmentJob& job, const ReadOptions& reading,
                              const Collection* collection) {
  if (!std::holds_alternative<std::monostate>(job.image.region))
    return InvalidArgument("segmenting takes a whole image; make the rest transparent or nodata");
  WEFT_ASSIGN_OR_RETURN(auto reader, job.file.empty() ? ImageReader::Open(job.image.bytes, reading)
                                                      : ImageReader::OpenFile(job.file, reading));
  if (const cv::Size size = reader->info().size; std::min(size.width, size.height) < kLeastSide) {
    return InvalidArgument("{0} x {1} is too small to segment, which needs {2} x {2}", size.width,
                           size.height, kLeastSide);
  }
  WEFT_ASSIGN_OR_RETURN(Scene scene, Scene::Of(std::move(reader), job.image.pixel_size));
  if (collection != nullptr) WEFT_RETURN_IF_ERROR(collection->CheckPixelSize(scene.pixel_size()));
  return scene;
}

}  // namespace

absl::StatusOr<SegmentResult> RunSegmentJob(const SegmentJob& job, Progress& progress) {
  const auto* given = std::get_if<std::shared_ptr<Collection>>(&job.classes);
  Collection* collection = given == nullptr ? nullptr : given->get();
  WEFT_ASSIGN_OR_RETURN(Plan plan, PlanFor(job, collection));
  WEFT_ASSIGN_OR_RETURN(Scene scene, About(job.image.name, SceneOf(job, plan.reading, collection)));
  // The image and its examples share one range, as a collection's images do.
  if (collection == nullptr && !plan.reading.value_range && !scene.evidence().empty())
    plan.reading.value_range = scene.evidence().Choose();
  SceneSegmenter segmenter(scene, plan.reading, progress);
  WEFT_ASSIGN_OR_RETURN(const SegmentClasses classes,
                        ClassesFor(job, collection, plan, segmenter, progress));
  WEFT_ASSIGN_OR_RETURN(SegmentFiles files,
                        About(job.image.name, segmenter.Run(classes, plan.options, job.outputs)));
  return SegmentResult{.labels = classes.labels, .files = std::move(files)};
}

}  // namespace weft
