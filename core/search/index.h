// A collection's signatures in memory.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <absl/container/flat_hash_map.h>

#include "core/search/item.h"
#include "core/signature/model_space.h"

namespace weft {

struct SearchOptions {
  std::size_t k = 10;
  double max_divergence = std::numeric_limits<double>::infinity();
  Filter filter;
  // If set, only the nearest of the items that share a value of this key is a hit.
  std::string group_by;
};

// Points into a snapshot, and is valid while that lives.
struct IndexEntry {
  const Item* item;
  const float* row;
};

struct Neighbour {
  IndexEntry entry;
  double divergence;
};

// Exactly the k of `entries` nearest to `query`, in order of divergence and then of id.
std::vector<Neighbour> NearestOf(const ModelSpace& space, const float* query,
                                 std::span<const IndexEntry> entries, std::size_t k);

class IndexBlock;

// The index as it was at one revision. Later changes do not show in it. Cheap to copy.
class IndexSnapshot {
 public:
  std::uint64_t revision() const { return revision_; }
  std::size_t size() const { return size_; }

  // Exactly the k accepted items nearest to `query`, or all that there are, in order of divergence
  // and then of id. Uses every core.
  std::vector<Neighbour> Nearest(const float* query, const SearchOptions& options) const;

  // The accepted items, in order of id.
  std::vector<IndexEntry> Entries(const Filter& filter = {}) const;

  // The number of items with each label, the empty one included.
  std::map<std::string, std::size_t> CountLabels() const;

 private:
  friend class Index;
  using Blocks = std::vector<std::shared_ptr<IndexBlock>>;

  template <typename Visit>
  void ForEachIn(std::size_t block, const Filter& filter, Visit visit) const;

  const ModelSpace* space_ = nullptr;
  std::shared_ptr<const Blocks> blocks_ = std::make_shared<Blocks>();
  std::size_t slots_ = 0;
  std::size_t size_ = 0;
  std::uint64_t revision_ = 0;
};

// Thread-safe. Rows are only ever appended and marked dead, so a search waits for no write.
class Index {
 public:
  struct Change {
    Item item;
    Signature signature;  // Empty to remove the item.
  };

  // `space` must outlive the index and its snapshots.
  explicit Index(const ModelSpace& space);

  // Adds, replaces or removes items by id, all at once as readers see it. The revision rises by
  // `revisions`, which must not be 0 if a snapshot exists and an item is replaced or removed.
  void Apply(std::vector<Change> changes, std::uint64_t revisions);

  IndexSnapshot Snapshot() const;

 private:
  void Append(Item item, const float* row);
  void Compact();

  std::mutex write_mutex_;
  IndexSnapshot draft_;
  absl::flat_hash_map<std::string_view, std::size_t> slot_of_;  // Keys point into the blocks.

  mutable std::mutex publish_mutex_;
  IndexSnapshot published_;
};

}  // namespace weft
