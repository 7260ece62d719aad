// What a collection already holds of a scene that is being ingested again.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "server/scene/scene_ingest.h"

namespace weft {

// The content hash of a tile or region: that of its scene's file, and how it was cut from it.
std::string PartHash(const std::string& scene_hash, const std::string& encoded_region);

// Visits the scene's tiles and regions in order of id.
absl::Status ForEachPart(const Collection& collection, const std::string& scene,
                         const std::function<void(ItemRecord)>& visit);

// Gives an id to each region of `job` that has none. One whose shape is stored, as cut from any of
// the files in `scene_hashes`, keeps that item's id wherever it stands in the list, and so keeps
// its corrections. A new shape gets its position from 1, or a new number if that is taken.
absl::Status NumberRegions(const Collection& collection,
                           const std::vector<std::string>& scene_hashes, SceneJob& job);

}  // namespace weft
