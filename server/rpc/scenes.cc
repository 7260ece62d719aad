#include <utility>

#include "server/rpc/classify.h"
#include "server/rpc/convert.h"
#include "server/rpc/handlers.h"
#include "server/rpc/items.h"
#include "server/rpc/receipts.h"
#include "server/scene/class_map.h"
#include "server/scene/scene_ingest.h"
#include "weft/v1/scenes.pb.h"

namespace weft::rpc {
namespace {

TileSize SizeFrom(const v1::Tiling& tiling) {
  return {.tile = ClampedInt(tiling.tile()), .stride = ClampedInt(tiling.stride())};
}

SceneJob JobFrom(const v1::IngestSceneRequest& request) {
  SceneJob job{.item = ItemFrom(request.scene()),
               .upload_id = request.upload_id(),
               .rules = RulesOf(request.scene()),
               .tiles = SizeFrom(request.tiling())};
  for (const auto& named : request.regions()) {
    Item item = job.item;
    item.id = named.name().empty() ? "" : item.id + "#" + named.name();
    if (!named.label().empty()) item.label = named.label();
    for (const auto& [key, value] : named.metadata()) item.metadata[key] = value;
    job.regions.push_back({.item = std::move(item),
                           .region = FromProto(named.region()),
                           .encoded_region = named.region().SerializeAsString()});
  }
  return job;
}

absl::Status NoSuchScene(const std::string& name, const std::string& id) {
  return NotFound("collection '{}' has no scene '{}'", name, id);
}

}  // namespace

absl::Status Handle(const Call& call, const v1::UploadRequest& request,
                    v1::UploadResponse& response) {
  WEFT_ASSIGN_OR_RETURN(
      const std::uint64_t received,
      call.spool.Append(request.upload_id(), request.size(), request.offset(), request.data()));
  response.set_received(received);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::IngestSceneRequest& request,
                    const Writer<v1::IngestSceneResponse>& write) {
  if (request.has_tiling() == (request.regions_size() > 0))
    return InvalidArgument("a scene needs either a tiling or regions");
  WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.Open(request.collection()));
  WEFT_ASSIGN_OR_RETURN(Spool::Lease file, call.spool.Borrow(request.upload_id()));
  const v1::Image& image = request.scene().image();
  WEFT_ASSIGN_OR_RETURN(Scene scene,
                        About(image.name(), Scene::Open(file->path, image.pixel_size(),
                                                        collection->family().reading())));

  v1::IngestSceneResponse response;
  v1::Progress& progress = *response.mutable_progress();
  progress.set_stage("ingesting");
  const SceneListener listener{.share = call.ingest,
                               .begin = [&](std::size_t total) { progress.set_total(total); },
                               .acknowledge =
                                   [&](std::span<const IngestResult> results) {
                                     for (const IngestResult& result : results)
                                       (*response.add_items() = ResponseTo(result)).clear_index();
                                     progress.set_done(progress.done() + results.size());
                                     const bool open = write(response);
                                     response.clear_items();
                                     return open;
                                   }};
  WEFT_ASSIGN_OR_RETURN(const auto alone, collection->LockScene(request.scene().id()));
  WEFT_ASSIGN_OR_RETURN(
      const SceneSummary summary,
      About(image.name(), IngestScene(collection, scene, JobFrom(request), listener)));
  response.clear_progress();
  response.set_empty_tiles(summary.empty_tiles);
  response.set_leftover_items(summary.leftovers);
  response.mutable_leftover_ids()->Add(summary.leftover_ids.begin(), summary.leftover_ids.end());
  response.set_leftovers_removed(summary.leftovers_removed);
  if (summary.complete) call.spool.Release(std::move(file));
  write(response);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::ClassifySceneRequest& request,
                    const Writer<v1::ClassifySceneResponse>& write) {
  WEFT_ASSIGN_OR_RETURN(const ClassifierOptions options, FromProto(request.options()));
  WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.Open(request.collection()));
  WEFT_ASSIGN_OR_RETURN(Spool::Lease file, call.spool.Borrow(request.upload_id()));
  WEFT_ASSIGN_OR_RETURN(Scene scene,
                        About(request.name(), Scene::Open(file->path, request.pixel_size(),
                                                          collection->family().reading())));
  Progress progress = StreamedProgress(call, write);
  WEFT_ASSIGN_OR_RETURN(const Classifiers::Found found, collection->Classifier(options, progress));
  WEFT_ASSIGN_OR_RETURN(
      ClassMap map, About(request.name(), MapClasses(scene, SizeFrom(request.tiling()), *collection,
                                                     *found.trained, progress)));
  call.spool.Release(std::move(file));

  v1::ClassifySceneResponse response;
  const std::vector<std::string>& labels = found.trained->examples.labels();
  response.set_map_tiff(std::move(map.geotiff));
  response.mutable_labels()->Add(labels.begin(), labels.end());
  response.set_unknown_value(map.unknown);
  response.set_nodata_value(map.nodata);
  response.mutable_counts()->Add(map.counts.begin(), map.counts.end());
  write(response);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::GetSceneRequest& request,
                    v1::GetSceneResponse& response) {
  WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.OpenToRead(request.collection()));
  WEFT_ASSIGN_OR_RETURN(const std::optional<SceneRecord> scene, collection->GetScene(request.id()));
  if (!scene) return NoSuchScene(request.collection(), request.id());
  response.set_width(scene->width);
  response.set_height(scene->height);
  response.set_overview(scene->overview);
  return absl::OkStatus();
}

absl::Status Handle(const Call& call, const v1::DeleteSceneRequest& request,
                    v1::DeleteSceneResponse& response) {
  const std::string key = ReceiptKey(call, {"delete scene", request.collection(), request.id()});
  const auto remove = [&]() -> absl::StatusOr<std::string> {
    WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.Open(request.collection()));
    WEFT_ASSIGN_OR_RETURN(const auto alone, collection->LockScene(request.id()));
    WEFT_ASSIGN_OR_RETURN(const std::optional<SceneRecord> scene,
                          collection->GetScene(request.id()));
    if (!scene) return NoSuchScene(request.collection(), request.id());
    WEFT_ASSIGN_OR_RETURN(const std::size_t deleted, collection->RemoveScene(request.id(), key));
    return std::to_string(deleted);
  };
  WEFT_ASSIGN_OR_RETURN(const std::string deleted, Once(call, key, remove));
  response.set_deleted_items(std::stoul(deleted));
  return absl::OkStatus();
}

}  // namespace weft::rpc
