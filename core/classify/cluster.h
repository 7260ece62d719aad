// Centres of groups of signatures, and k-means under the divergence.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/progress.h"
#include "core/search/index.h"

namespace weft {

// Returns the symmetrised barycentre of `entries`, which must not be empty. Of more than 256
// entries, it uses 256 that are evenly spread. Fails if the space has no barycentres.
absl::StatusOr<Signature> CentreOf(const ModelSpace& space, std::span<const IndexEntry> entries);

struct Cluster {
  // The members are ordered by divergence from the centre, so the first is the most typical.
  std::vector<Neighbour> members;
};

// Divides `entries` into `count` clusters, largest first, or into fewer if there are too few
// distinct items. The same seed gives the same result. Fails if the space has no barycentres, or
// `count` is not from 1 to 1,000 or is above the number of entries.
absl::StatusOr<std::vector<Cluster>> KMeans(const ModelSpace& space,
                                            std::span<const IndexEntry> entries, int count,
                                            std::uint64_t seed, Progress& progress);

}  // namespace weft
