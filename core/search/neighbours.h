// What a search asks for and finds, and the scan that every search ends in.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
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
  // If set, the search uses no short-list that might miss a hit.
  bool exact = false;
};

// An item and its signature. It points into a snapshot, and is valid while that lives.
struct IndexEntry {
  const Item* item;
  const float* row;
};

struct Neighbour {
  IndexEntry entry;
  double divergence;
};

struct SearchResult {
  std::vector<Neighbour> hits;        // They are in order of divergence, and then of id.
  bool exact = true;                  // True if the hits are sure to be those of a full scan.
  std::shared_ptr<const void> owner;  // Keeps alive what the hits point to.
};

// Keeps the k best of the neighbours offered so far. It refers to the options' `group_by`, which
// must outlive it. It is not thread-safe.
class TopK {
 public:
  explicit TopK(const SearchOptions& options)
      : k_(options.k), limit_(options.max_divergence), group_by_(options.group_by) {}

  std::size_t size() const { return heap_.size(); }
  // Returns the divergence above which no neighbour can get in. It never rises.
  double limit() const { return limit_; }

  // Offers those of `entries` that their lower bounds do not rule out.
  void Scan(const ModelSpace& space, const float* query, std::span<const IndexEntry> entries);
  // Returns false if `neighbour` is ruled out at once, by the limit or by a better one of its
  // group.
  bool Offer(const Neighbour& neighbour);

  // Runs `scan(part, best)` for each of `parts` on every core, and offers what they find. Calls
  // that run at the same time get different `best`.
  void ScanInParallel(std::size_t parts, const std::function<void(std::size_t, TopK&)>& scan);

  // Returns the neighbours in order of divergence, and then of id.
  std::vector<Neighbour> Sorted() &&;

 private:
  const std::string* GroupOf(const Neighbour& neighbour) const;
  bool MakeRoomInGroup(const Neighbour& neighbour);

  std::size_t k_;
  double limit_;
  std::string_view group_by_;
  std::vector<Neighbour> heap_;  // The worst is on top.
  // Covers only the groups in the heap.
  absl::flat_hash_map<std::string_view, Neighbour> best_of_group_;
};

// Returns exactly the k of `entries` nearest to `query`, in order of divergence and then of id.
std::vector<Neighbour> NearestOf(const ModelSpace& space, const float* query,
                                 std::span<const IndexEntry> entries, std::size_t k);

}  // namespace weft
