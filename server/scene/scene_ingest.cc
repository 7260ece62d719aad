#include "server/scene/scene_ingest.h"

#include <utility>

#include <absl/container/flat_hash_map.h>

#include "core/image/encode.h"
#include "core/image/overview.h"
#include "server/collection/sha256.h"
#include "server/collection/validate.h"

namespace weft {
namespace {

constexpr int kOverviewSide = 1024;

class SceneIngest {
 public:
  SceneIngest(const std::shared_ptr<ItemStore>& items, Scene& scene, const SceneJob& job)
      : items_(items), scene_(scene), job_(job), overview_(scene.info().size) {}

  absl::StatusOr<std::size_t> Run(const SceneListener& listener) {
    const bool tiled = job_.regions.empty();
    TileSize size{.tile = 256, .stride = 256};  // With regions, only to read the overview by.
    if (tiled) {
      WEFT_ASSIGN_OR_RETURN(size, scene_.InOwnPixels(job_.tiles, items_->family()));
    }
    WEFT_RETURN_IF_ERROR(Begin(size));
    const Tiling tiling = Tiling::Covering(scene_.info().size, size.tile, size.stride);
    listener.begin(tiled ? tiling.count() : job_.regions.size());
    {
      IngestPipeline pipeline(items_, listener.share, listener.acknowledge);
      WEFT_RETURN_IF_ERROR(tiled ? SubmitTiles(tiling, pipeline) : SubmitRegions(pipeline));
      if (!tiled || size.stride > size.tile) WEFT_RETURN_IF_ERROR(ReadOverview(pipeline));
    }
    if (record_.overview.empty()) {
      record_.overview = Thumbnail(overview_.picture(), kOverviewSide);
      WEFT_RETURN_IF_ERROR(items_->PutScene(record_));
    }
    return empty_tiles_;
  }

 private:
  // Records the scene before any of its items, so that those can always be found and deleted.
  absl::Status Begin(TileSize size) {
    WEFT_RETURN_IF_ERROR(ValidateItem(job_.item));
    absl::flat_hash_map<std::string_view, std::size_t> first_with;
    for (std::size_t i = 0; i < job_.regions.size(); ++i) {
      const std::string& id = job_.regions[i].item.id;
      if (const auto [first, fresh] = first_with.try_emplace(id, i); !fresh) {
        return InvalidArgument("regions {} and {} have the same id '{}'", first->second + 1, i + 1,
                               id);
      }
    }
    WEFT_RETURN_IF_ERROR(CheckPixelSize(scene_.pixel_size(), *items_));
    Sha256 layout;
    layout.Add(fmt::format("{} {}", size.tile, size.stride));
    for (const SceneRegion& region : job_.regions) layout.Add(region.item.id);
    record_ = {
        .id = job_.item.id,
        .content_hash =
            Sha256().Add(job_.upload_id).Add(fmt::format("{}", scene_.pixel_size())).Finish(),
        .layout = layout.Finish(),
        .width = scene_.info().size.width,
        .height = scene_.info().size.height};
    WEFT_ASSIGN_OR_RETURN(const std::optional<SceneRecord> stored, items_->GetScene(record_.id));
    const bool same_file = stored && stored->content_hash == record_.content_hash;
    if (stored && !same_file && !job_.replace) return OtherContent(record_.id);
    if (same_file) record_.overview = stored->overview;
    if (same_file && (stored->layout == record_.layout || !job_.replace)) return absl::OkStatus();
    if (stored) {
      // A file that breaks off half-way must not cost the scene that it was to replace.
      WEFT_RETURN_IF_ERROR(ForEachSpan([](const RawImage&) { return true; }));
      WEFT_RETURN_IF_ERROR(items_->RemoveScene(record_.id).status());
    }
    return items_->PutScene(record_);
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

  bool Submit(IngestPipeline& pipeline, const Item& item, const std::string& framing,
              const absl::StatusOr<RawImage>& raw) const {
    ItemContent content{.hash = Sha256().Add(record_.content_hash).Add(framing).Finish(),
                        .scene = record_.id,
                        .read = [raw] { return raw; }};
    const std::size_t bytes =
        raw.ok() ? raw->raster.pixels.total() * raw->raster.pixels.elemSize() : 0;
    return pipeline.Submit(
        item.id, bytes,
        [&items = *items_, item, content = std::move(content), replace = job_.replace] {
          return About(item.id, PlanIngest(items, item, content, replace));
        });
  }

  absl::Status SubmitTiles(const Tiling& tiling, IngestPipeline& pipeline) {
    const SignatureFamily family = items_->family();
    for (const cv::Rect& span : tiling.Spans()) {
      WEFT_ASSIGN_OR_RETURN(const RawImage raw, scene_.Read({.window = tiling.Box(span)}));
      if (record_.overview.empty()) overview_.Add(raw.raster, raw.window);
      for (int x = span.x; x < span.br().x; ++x) {
        const cv::Rect box = tiling.Box(cv::Point(x, span.y));
        std::optional<RawImage> tile = TileOf(raw, box, family);
        if (!tile) {
          ++empty_tiles_;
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
      if (!Submit(pipeline, region.item, region.framing,
                  cutout.ok() ? scene_.Read(*cutout) : cutout.status()))
        return Stopped();
    }
    return absl::OkStatus();
  }

  const std::shared_ptr<ItemStore>& items_;
  Scene& scene_;
  const SceneJob& job_;
  SceneRecord record_;
  Overview overview_;
  std::size_t empty_tiles_ = 0;
};

}  // namespace

absl::StatusOr<std::size_t> IngestScene(const std::shared_ptr<ItemStore>& items, Scene& scene,
                                        const SceneJob& job, const SceneListener& listener) {
  return SceneIngest(items, scene, job).Run(listener);
}

}  // namespace weft
