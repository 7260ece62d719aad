// Stores a scene as tiles or as regions.
#pragma once

#include <string>
#include <vector>

#include "server/collection/ingest_pipeline.h"
#include "server/scene/scene.h"

namespace weft {

struct SceneRegion {
  Item item;  // With an empty id, it is given a number.
  Region region;
  std::string encoded_region;  // The region as it was sent.
};

struct SceneJob {
  Item item;  // The scene's id, and its tiles' label and metadata.
  std::string upload_id;
  IngestRules rules;
  TileSize tiles;  // Not used if there are regions.
  std::vector<SceneRegion> regions;
};

struct SceneListener {
  IngestShare share;
  // How many receipts there will be at most. Called once, before any of them.
  std::function<void(std::size_t total)> begin;
  IngestPipeline::Acknowledge acknowledge;
};

struct SceneSummary {
  static constexpr std::size_t kMostIds = 100;

  bool complete = true;         // Whether every item was either stored, or refused for what it is.
  std::size_t empty_tiles = 0;  // Those that were left out as mostly not valid.
  // The scene's stored items that the job does not make, and the ids of the first of them.
  std::size_t leftovers = 0;
  std::vector<std::string> leftover_ids;
  bool leftovers_removed = false;
};

// Running it again resumes: what is already stored costs no extraction. If the rules allow
// replacing, the scene's other items are removed, once all the new ones are stored. The caller
// keeps other calls away from this scene meanwhile.
absl::StatusOr<SceneSummary> IngestScene(const std::shared_ptr<Collection>& collection,
                                         Scene& scene, SceneJob job, const SceneListener& listener);

}  // namespace weft
