// Classifies every tile of a scene.
#pragma once

#include <string>
#include <vector>

#include "core/progress.h"
#include "server/scene/scene.h"

namespace weft {

struct ClassMap {
  std::string geotiff;  // One pixel a stride, whose value is a class or one of these two.
  int unknown = 0, nodata = 0;
  std::vector<int> counts;  // Of each class, then of those two.
};

absl::StatusOr<ClassMap> MapClasses(Scene& scene, TileSize tiles, const Collection& collection,
                                    const TrainedClassifier& trained, Progress& progress);

}  // namespace weft
