#include "core/search/duplicates.h"

#include <algorithm>
#include <atomic>
#include <functional>

#include <boost/pending/disjoint_sets.hpp>

#include "base/mutex.h"

namespace weft {
namespace {

// Returns every item within the threshold, however many there are.
SearchResult AllNear(const IndexSnapshot& snapshot, const float* query, SearchOptions options) {
  // A search that fills its k may have missed some, so it is repeated with a larger one.
  constexpr int kFirstK = 32;
  constexpr int kGrowth = 8;
  for (options.k = kFirstK;; options.k *= kGrowth) {
    SearchResult result = snapshot.Nearest(query, options);
    if (result.hits.size() < options.k) return result;
  }
}

}  // namespace

absl::StatusOr<Duplicates> Duplicates::Find(const ModelSpace& space, const IndexSnapshot& snapshot,
                                            const SearchOptions& options, Progress& progress) {
  const std::vector<IndexEntry> entries = snapshot.Entries(options.filter);
  absl::flat_hash_map<const Item*, std::size_t> number_of;
  for (std::size_t i = 0; i < entries.size(); ++i) number_of[entries[i].item] = i;
  Duplicates found;
  boost::disjoint_sets_with_storage<> sets(entries.size());
  // A copy of an item has the same neighbours, so thousands of blank tiles take one search.
  std::vector<std::atomic<bool>> is_copy(entries.size());
  Mutex mutex;  // It guards `found` and `sets`.
  WEFT_RETURN_IF_ERROR(progress.ForEach("searching", entries.size(), [&](std::size_t i) {
    if (is_copy[i]) return;
    const SearchResult result = AllNear(snapshot, entries[i].row, options);
    const MutexLock lock(mutex);
    found.exact = found.exact && result.exact;
    for (const Neighbour& hit : result.hits) {
      const std::size_t other = number_of.at(hit.entry.item);
      sets.union_set(i, other);
      if (hit.divergence == 0) is_copy[other] = true;
    }
  }));
  std::vector<std::vector<Neighbour>> by_root(entries.size());
  for (std::size_t i = 0; i < entries.size(); ++i) {
    std::vector<Neighbour>& group = by_root[sets.find_set(i)];
    group.push_back(
        {.entry = entries[i],
         .divergence = group.empty() ? 0 : space.Divergence(group[0].entry.row, entries[i].row)});
  }
  std::erase_if(by_root, [](const auto& group) { return group.size() < 2; });
  std::ranges::sort(by_root, [](const auto& a, const auto& b) {
    return a.size() != b.size() ? a.size() > b.size() : a[0].entry.item->id < b[0].entry.item->id;
  });
  found.groups = std::move(by_root);
  return found;
}

}  // namespace weft
