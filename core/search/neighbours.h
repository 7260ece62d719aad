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
  // Forgoes any short-list that might miss a hit.
  bool exact = false;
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

struct SearchResult {
  std::vector<Neighbour> hits;        // In order of divergence, then of id.
  bool exact = true;                  // Whether they are sure to be those of a full scan.
  std::shared_ptr<const void> owner;  // Of what the hits point to.
};

// The k best neighbours so far. Keeps a reference to the options' `group_by`.
class TopK {
 public:
  explicit TopK(const SearchOptions& options)
      : k_(options.k), limit_(options.max_divergence), group_by_(options.group_by) {}

  std::size_t size() const { return heap_.size(); }
  // Nothing farther than this can get in.
  double limit() const { return limit_; }

  // Offers those of `entries` that their lower bounds do not rule out.
  void Scan(const ModelSpace& space, const float* query, std::span<const IndexEntry> entries);
  // False if it is of no use, and was not kept.
  bool Offer(const Neighbour& neighbour);

  // Runs `scan(part, best)` for each of `parts` on every core, and offers what they find.
  void ScanInParallel(std::size_t parts, const std::function<void(std::size_t, TopK&)>& scan);

  // In order of divergence, then of id.
  std::vector<Neighbour> Sorted() &&;

 private:
  const std::string* GroupOf(const Neighbour& neighbour) const;
  bool MakeRoomInGroup(const Neighbour& neighbour);

  std::size_t k_;
  double limit_;
  std::string_view group_by_;
  std::vector<Neighbour> heap_;                                     // The worst is on top.
  absl::flat_hash_map<std::string_view, Neighbour> best_of_group_;  // Of those in the heap.
};

// Exactly the k of `entries` nearest to `query`, in order of divergence and then of id.
std::vector<Neighbour> NearestOf(const ModelSpace& space, const float* query,
                                 std::span<const IndexEntry> entries, std::size_t k);

}  // namespace weft
