// Stores a scene as tiles or as regions.
#pragma once

#include <string>
#include <vector>

#include "server/collection/ingest_pipeline.h"
#include "server/scene/scene.h"

namespace weft {

struct SceneRegion {
  Item item;
  Region region;
  std::string framing;  // The region as it was sent.
};

struct SceneJob {
  Item item;  // The scene's id, and its tiles' label and metadata.
  std::string upload_id;
  bool replace = false;
  TileSize tiles;  // Not used if there are regions.
  std::vector<SceneRegion> regions;
};

struct SceneListener {
  IngestShare share;
  // How many receipts there will be at most. Called once, before any of them.
  std::function<void(std::size_t total)> begin;
  IngestPipeline::Acknowledge acknowledge;
};

// Running it again resumes: what is already stored costs no extraction. The caller keeps other
// calls away from this scene meanwhile. Returns the number of tiles that were mostly not valid.
absl::StatusOr<std::size_t> IngestScene(const std::shared_ptr<ItemStore>& items, Scene& scene,
                                        const SceneJob& job, const SceneListener& listener);

}  // namespace weft
