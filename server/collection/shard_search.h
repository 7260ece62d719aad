// The collection's half of a search in a store that keeps sketches: making them, and scoring the
// candidates that they bring.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "base/mutex.h"
#include "core/search/neighbours.h"
#include "core/search/sketcher.h"
#include "server/store/search_support.h"

namespace weft {

// Thread-safe.
class ShardSearch : public Sketching {
 public:
  // `space` must outlive this.
  explicit ShardSearch(const ModelSpace& space) : space_(space) {}

  // Goes through the store's graphs of sketches. If the options ask for exact hits, or the graphs
  // give fewer than k, it goes on to every sketch within reach. It returns nothing if there are no
  // sketches.
  absl::StatusOr<std::optional<SearchResult>> Nearest(const SketchTables& tables,
                                                      const Signature& query,
                                                      const SearchOptions& options) const;

  std::size_t sample_size() const override;
  absl::StatusOr<NewBasis> Fit(std::span<const ItemRecord> sample) const override;
  absl::StatusOr<std::optional<StoredSketch>> SketchOf(const ItemWrite& write,
                                                       const StoredBasis& basis) const override;

 private:
  absl::StatusOr<std::shared_ptr<const Sketcher>> SketcherOf(const StoredBasis& basis) const;

  const ModelSpace& space_;
  mutable Mutex mutex_;
  mutable std::map<int, std::shared_ptr<const Sketcher>> sketchers_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace weft
