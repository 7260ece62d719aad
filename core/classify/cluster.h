// Centres of groups of signatures, and k-means under the divergence.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/progress.h"
#include "core/search/index.h"

namespace weft {

// The symmetrised barycentre of `entries`, or of 256 of them evenly spread. There is at least one.
absl::StatusOr<Signature> CentreOf(const ModelSpace& space, std::span<const IndexEntry> entries);

struct Cluster {
  // Nearest to the centre first, so the first is the typical item.
  std::vector<Neighbour> members;
};

// Largest first. Fewer than `count` if there are too few distinct items. Deterministic for a seed.
absl::StatusOr<std::vector<Cluster>> KMeans(const ModelSpace& space,
                                            std::span<const IndexEntry> entries, int count,
                                            std::uint64_t seed, Progress& progress);

}  // namespace weft
