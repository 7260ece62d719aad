// Finding candidates on the shards by their sketches, and scoring them here.
#pragma once

#include "server/store/postgres/tables.h"

namespace weft::postgres {

// Through the HNSW graphs of the sketch table `basis`. If the options ask for exact hits, or the
// graphs give fewer than k, it goes on to every sketch within reach.
absl::StatusOr<SearchResult> SearchSketches(Session& session, const Tables& tables, int basis,
                                            const Signature& query, const SearchOptions& options);

}  // namespace weft::postgres
