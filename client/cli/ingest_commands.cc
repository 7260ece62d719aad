#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "client/cli/arguments.h"
#include "client/cli/geojson.h"
#include "client/cli/image_flags.h"
#include "client/cli/ingest_report.h"
#include "client/cli/manifest.h"

namespace weft::cli {
namespace {

// Which of two files the user meant cannot be known, so neither is stored.
void RefuseSharedIds(std::vector<FoundFile>& files) {
  absl::flat_hash_map<std::string_view, FoundFile*> first_with;
  for (FoundFile& file : files) {
    const auto [first, fresh] = first_with.try_emplace(file.id, &file);
    if (fresh) continue;
    const absl::Status clash = InvalidArgument(
        "{} and {} have the same id '{}'; ingest their parent folder, or each with its own "
        "--prefix",
        PathText(first->second->path), PathText(file.path), file.id);
    first->second->problem.Update(clash);
    file.problem.Update(clash);
  }
}

// Empty for a collection that is too damaged to have a recipe.
std::string ValueRangeOf(const v1::Collection& collection) {
  const auto& parameters = collection.recipe().parameters();
  return parameters.contains("value_range") ? parameters.at("value_range") : "";
}

class Ingest : public Command {
 public:
  void Declare(Flags& flags) override {
    flags.Required("NAME", &collection_, "The collection; made with the defaults if it is missing");
    flags.Optional("PATH", &paths_,
                   "Images, and folders to walk. An id is the path under the folder, and its first "
                   "folder is the label");
    flags.Optional("--manifest", &manifest_,
                   "A CSV or JSON Lines file of paths, ids, labels and metadata");
    flags.Optional("--prefix", &prefix_, "Put this before every id");
    flags.Optional("--label", &label_, "Give every item this label");
    flags.Optional("--meta", &metadata_, "KEY=VALUE: metadata for every item");
    flags.Optional(
        "--replace", &replace_,
        "Let other content take a stored id, and remove a scene's items that are not sent");
    flags.Optional("--overwrite", &overwrite_,
                   "Make labels and metadata exactly what is sent, which discards corrections");
    tiling_.Declare(flags);
    flags.Optional("--regions", &regions_,
                   "A GeoJSON file: make one item of each polygon in the scene");
    flags.Optional("--label-property", &label_property_,
                   "The polygons' property that is their label; label or class by default");
    image_.Declare(flags);
  }

  absl::Status Run(const Context& context) override {
    if (paths_.empty() == manifest_.empty()) return WrongUsage("give either images or --manifest");
    WEFT_RETURN_IF_ERROR(ParsePairs("--meta", metadata_, *common_.mutable_metadata()));
    common_.set_replace(replace_);
    common_.set_overwrite(overwrite_);
    WEFT_ASSIGN_OR_RETURN(base_image_, image_.BaseImage());
    WEFT_ASSIGN_OR_RETURN(const std::optional<v1::IngestSceneRequest> scenes, SceneRequest());
    WEFT_ASSIGN_OR_RETURN(files_, manifest_.empty() ? FindImages(paths_) : ReadManifest(manifest_));
    for (FoundFile& file : files_) file.id.insert(0, prefix_);
    RefuseSharedIds(files_);
    WEFT_ASSIGN_OR_RETURN(const v1::Collection before, DescribeOrCreate(context));
    const bool open_range = ValueRangeOf(before) == "auto";

    IngestReport report(context.json);
    const absl::Status job =
        scenes ? IngestScenes(context, *scenes, report) : IngestImages(context, report);
    absl::Status status = report.Finish(job);
    if (const auto after = open_range && job.ok() ? Describe(context) : before;
        open_range && after.ok() && ValueRangeOf(*after) != "auto") {
      Say(
          fmt::format("chose value_range={} from the first deep images; `weft create --set "
                      "value_range=LOW,HIGH` sets another",
                      ValueRangeOf(*after)));
    }
    return status;
  }

 private:
  // Nothing if the images are stored whole.
  absl::StatusOr<std::optional<v1::IngestSceneRequest>> SceneRequest() const {
    WEFT_ASSIGN_OR_RETURN(const std::optional<v1::Tiling> tiling, tiling_.Tiling());
    if (!tiling && regions_.empty()) return std::optional<v1::IngestSceneRequest>();
    if ((tiling && !regions_.empty()) || base_image_.has_region())
      return WrongUsage("give only one of --tile, --regions, --region, --polygon and --mask");
    v1::IngestSceneRequest request;
    request.set_collection(collection_);
    if (tiling) *request.mutable_tiling() = *tiling;
    if (!tiling) WEFT_RETURN_IF_ERROR(ReadRegions(regions_, label_property_, request));
    for (auto& region : *request.mutable_regions())
      region.set_label(label_.value_or(region.label()));
    return request;
  }

  absl::StatusOr<v1::Collection> Describe(const Context& context) const {
    v1::DescribeCollectionRequest request;
    request.set_name(collection_);
    request.set_without_counts(true);
    WEFT_ASSIGN_OR_RETURN(const auto response, context.client.DescribeCollection(request));
    return response.collection();
  }

  absl::StatusOr<v1::Collection> DescribeOrCreate(const Context& context) const {
    v1::CreateCollectionRequest request;
    request.set_name(collection_);
    const auto response = context.client.CreateCollection(request);
    if (absl::IsAlreadyExists(response.status())) return Describe(context);
    WEFT_RETURN_IF_ERROR(response.status());
    Say(fmt::format("created collection '{}' with the default signature, {}", collection_,
                    response->collection().recipe().preset()));
    return response->collection();
  }

  v1::NewItem ItemOf(const FoundFile& file) const {
    v1::NewItem item = common_;
    item.set_id(file.id);
    item.set_label(label_.value_or(file.label));
    for (const auto& [key, value] : file.metadata) (*item.mutable_metadata())[key] = value;
    return item;
  }

  absl::Status IngestImages(const Context& context, IngestReport& report) const {
    const auto load = [&](std::size_t index) -> absl::StatusOr<v1::NewItem> {
      v1::NewItem item = ItemOf(files_[index]);
      WEFT_ASSIGN_OR_RETURN(*item.mutable_image(), ReadImage(files_[index], base_image_));
      return item;
    };
    std::size_t finished = 0;
    const auto done = [&](const v1::IngestResponse& response) {
      report.Add(files_[response.index()].id, response);
      report.progress().Show("ingesting", ++finished, files_.size());
    };
    return context.client.Ingest({.collection = collection_,
                                  .count = files_.size(),
                                  .load = load,
                                  .done = done,
                                  .spread = true});
  }

  absl::Status IngestScenes(const Context& context, v1::IngestSceneRequest request,
                            IngestReport& report) const {
    for (const FoundFile& file : files_) {
      *request.mutable_scene() = ItemOf(file);
      *request.mutable_scene()->mutable_image() = NamedImage(file, base_image_);
      const absl::Status status =
          file.problem.ok() ? IngestScene(context, file, request, report) : file.problem;
      if (absl::IsUnavailable(status) || absl::IsDeadlineExceeded(status)) return status;
      if (!status.ok()) report.AddFailure(file.id, status);
    }
    return absl::OkStatus();
  }

  static absl::Status IngestScene(const Context& context, const FoundFile& file,
                                  v1::IngestSceneRequest& request, IngestReport& report) {
    const auto show = [&](const v1::Progress& progress) {
      report.progress().Show(file.id + ": " + progress.stage(), progress.done(), progress.total());
      return true;
    };
    absl::flat_hash_set<std::string> reported;  // The scene may be sent a second time.
    const auto done = [&](const v1::IngestResponse& item) {
      if (reported.insert(item.id()).second) report.Add(item.id(), item);
    };
    v1::IngestSceneResponse summary;
    const auto ingest = [&](const std::string& upload_id) {
      request.set_upload_id(upload_id);
      return context.client.IngestScene(request, done, show, &summary).status();
    };
    WEFT_RETURN_IF_ERROR(context.client.WithUpload(file.path, ingest, show));
    report.AddScene(file.id, summary);
    return absl::OkStatus();
  }

  std::string collection_, manifest_, prefix_, regions_, label_property_;
  std::optional<std::string> label_;
  std::vector<std::string> paths_, metadata_;
  bool replace_ = false, overwrite_ = false;
  TilingFlags tiling_;
  ImageFlags image_;

  v1::NewItem common_;
  v1::Image base_image_;
  std::vector<FoundFile> files_;
};

}  // namespace

std::vector<CommandEntry> IngestCommands() {
  return {{"ingest", "Store images; running it again resumes", std::make_shared<Ingest>()}};
}

}  // namespace weft::cli
