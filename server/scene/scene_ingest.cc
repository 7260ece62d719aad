#include "server/scene/scene_ingest.h"

#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "core/image/encode.h"
#include "core/image/overview.h"
#include "server/collection/sha256.h"
#include "server/collection/validate.h"
#include "server/scene/stored_scene.h"

namespace weft {
namespace {

constexpr int kOverviewSide = 1024;

class SceneIngest {
 public:
  SceneIngest(const std::shared_ptr<Collection>& collection, Scene& scene, SceneJob job)
      : collection_(collection),
        scene_(scene),
        job_(std::move(job)),
        overview_(scene.info().size) {}

  absl::StatusOr<SceneSummary> Run(const SceneListener& listener) {
    const bool tiled = job_.regions.empty();
    TileSize size{.tile = 256, .stride = 256};  // With regions, only to read the overview by.
    if (tiled) {
      WEFT_ASSIGN_OR_RETURN(size, scene_.InOwnPixels(job_.tiles, collection_->family()));
    }
    WEFT_RETURN_IF_ERROR(Begin());
    const Tiling tiling = Tiling::Covering(scene_.info().size, size.tile, size.stride);
    listener.begin(tiled ? tiling.count() : job_.regions.size());
    bool& complete = summary_.complete;
    const auto acknowledge = [&](std::span<const IngestResult> results) {
      for (const IngestResult& result : results)
        complete &= result.outcome.ok() || absl::IsInvalidArgument(result.outcome.status()) ||
                    absl::IsAlreadyExists(result.outcome.status());
      const bool heard = listener.acknowledge(results);
      complete &= heard;
      return heard;
    };
    {
      IngestPipeline pipeline(collection_, listener.share, IngestPipeline::RangeFrom::kFirstImage,
                              acknowledge);
      WEFT_RETURN_IF_ERROR(tiled ? SubmitTiles(tiling, pipeline) : SubmitRegions(pipeline));
      if (!tiled || size.stride > size.tile) WEFT_RETURN_IF_ERROR(ReadOverview(pipeline));
    }
    summary_.leftovers_removed = job_.rules.replace && complete;
    WEFT_RETURN_IF_ERROR(FindLeftovers());
    // Until a new file has replaced the old one whole, the record names the old one, by whose hash
    // its regions are recognised.
    if (record_.overview.empty() && (complete || !replaces_file_)) {
      record_.overview = Thumbnail(overview_.picture(), kOverviewSide);
      WEFT_RETURN_IF_ERROR(collection_->PutScene(record_));
    }
    return summary_;
  }

 private:
  absl::Status CheckRegionIds() const {
    absl::flat_hash_map<std::string_view, std::size_t> first_with;
    for (std::size_t i = 0; i < job_.regions.size(); ++i) {
      const std::string& id = job_.regions[i].item.id;
      if (const auto [first, fresh] = first_with.try_emplace(id, i); !fresh) {
        return InvalidArgument("regions {} and {} have the same id '{}'", first->second + 1, i + 1,
                               id);
      }
    }
    return absl::OkStatus();
  }

  // Records a new scene before any of its items, so that those can always be found and deleted.
  absl::Status Begin() {
    WEFT_RETURN_IF_ERROR(ValidateItem(job_.item));
    WEFT_RETURN_IF_ERROR(collection_->CheckPixelSize(scene_.pixel_size()));
    record_ = {
        .id = job_.item.id,
        .content_hash =
            Sha256().Add(job_.upload_id).Add(fmt::format("{}", scene_.pixel_size())).Finish(),
        .width = scene_.info().size.width,
        .height = scene_.info().size.height};
    WEFT_ASSIGN_OR_RETURN(const std::optional<SceneRecord> stored,
                          collection_->GetScene(record_.id));
    replaces_file_ = stored && stored->content_hash != record_.content_hash;
    if (replaces_file_ && !job_.rules.replace) return OtherContent(record_.id);
    std::vector hashes{record_.content_hash};
    if (replaces_file_) hashes.push_back(stored->content_hash);
    WEFT_RETURN_IF_ERROR(NumberRegions(*collection_, hashes, job_));
    WEFT_RETURN_IF_ERROR(CheckRegionIds());
    if (!stored) return collection_->PutScene(record_);
    // A file that breaks off half-way must not cost the scene that it was to replace.
    if (replaces_file_) return ForEachSpan([](const RawImage&) { return true; });
    record_.overview = stored->overview;
    return absl::OkStatus();
  }

  absl::Status FindLeftovers() {
    constexpr std::size_t kRemovalsPerSync = 1024;
    std::vector<ItemWrite> removals;
    absl::Status removed;
    const auto remove = [&] {
      for (const absl::Status& status : collection_->Write(std::exchange(removals, {})))
        removed.Update(status);
    };
    WEFT_RETURN_IF_ERROR(ForEachPart(*collection_, record_.id, [&](ItemRecord record) {
      if (submitted_.contains(absl::HashOf(record.item.id))) return;
      if (++summary_.leftovers <= SceneSummary::kMostIds)
        summary_.leftover_ids.push_back(record.item.id);
      if (!summary_.leftovers_removed) return;
      removals.push_back({.kind = ItemWrite::Kind::kRemove, .record = std::move(record)});
      if (removals.size() == kRemovalsPerSync) remove();
    }));
    if (!removals.empty()) remove();
    return removed;
  }

  template <typename Visit>
  absl::Status ForEachSpan(Visit visit) {
    const Tiling tiling = Tiling::Covering(scene_.info().size, 256, 256);
    for (const cv::Rect& span : tiling.Spans()) {
      WEFT_ASSIGN_OR_RETURN(const RawImage raw, scene_.Read({.window = tiling.Box(span)}));
      if (!visit(raw)) return Stopped();
    }
    return absl::OkStatus();
  }

  absl::Status ReadOverview(const IngestPipeline& pipeline) {
    if (!record_.overview.empty()) return absl::OkStatus();
    return ForEachSpan([&](const RawImage& raw) {
      overview_.Add(raw.raster, raw.window);
      return !pipeline.abandoned();
    });
  }

  static absl::Status Stopped() { return Cancelled("the scene's ingest was stopped"); }

  bool Submit(IngestPipeline& pipeline, const Item& item, const std::string& encoded_region,
              const absl::StatusOr<RawImage>& raw) {
    submitted_.insert(absl::HashOf(item.id));
    ItemContent content{.name = item.id,
                        .hash = PartHash(record_.content_hash, encoded_region),
                        .scene = record_.id,
                        .read = [raw] { return raw; }};
    const std::size_t bytes =
        raw.ok() ? raw->raster.pixels.total() * raw->raster.pixels.elemSize() : 0;
    return pipeline.Submit(
        item.id, bytes,
        [&collection = *collection_, item, content = std::move(content), &rules = job_.rules](
            const auto& stored) { return PlanIngest(collection, stored, item, content, rules); });
  }

  absl::Status SubmitTiles(const Tiling& tiling, IngestPipeline& pipeline) {
    const SignatureFamily family = collection_->family();
    for (const cv::Rect& span : tiling.Spans()) {
      WEFT_ASSIGN_OR_RETURN(const RawImage raw, scene_.Read({.window = tiling.Box(span)}));
      if (record_.overview.empty()) overview_.Add(raw.raster, raw.window);
      for (int x = span.x; x < span.br().x; ++x) {
        const cv::Rect box = tiling.Box(cv::Point(x, span.y));
        std::optional<RawImage> tile = TileOf(raw, box, family);
        if (!tile) {
          ++summary_.empty_tiles;
          continue;
        }
        // A view would keep the whole span in memory while the tile waits its turn.
        tile->raster.pixels = tile->raster.pixels.clone();
        tile->raster.valid = tile->raster.valid.clone();
        Item item = job_.item;
        item.id += fmt::format("#{}x{}+{}+{}", box.width, box.height, box.x, box.y);
        if (!Submit(pipeline, item, item.id, *tile)) return Stopped();
      }
    }
    return absl::OkStatus();
  }

  absl::Status SubmitRegions(IngestPipeline& pipeline) {
    for (const SceneRegion& region : job_.regions) {
      const absl::StatusOr<Cutout> cutout = Cutout::Of(region.region, scene_.info());
      if (!Submit(pipeline, region.item, region.encoded_region,
                  cutout.ok() ? scene_.Read(*cutout) : cutout.status()))
        return Stopped();
    }
    return absl::OkStatus();
  }

  const std::shared_ptr<Collection>& collection_;
  Scene& scene_;
  SceneJob job_;
  SceneRecord record_;
  Overview overview_;
  bool replaces_file_ = false;
  absl::flat_hash_set<std::size_t> submitted_;  // Hashes of ids, as a scene may have millions.
  SceneSummary summary_;
};

}  // namespace

absl::StatusOr<SceneSummary> IngestScene(const std::shared_ptr<Collection>& collection,
                                         Scene& scene, SceneJob job,
                                         const SceneListener& listener) {
  return SceneIngest(collection, scene, std::move(job)).Run(listener);
}

}  // namespace weft
