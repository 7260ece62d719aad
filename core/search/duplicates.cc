#include "core/search/duplicates.h"

#include <algorithm>
#include <atomic>
#include <functional>
#include <mutex>

#include <boost/pending/disjoint_sets.hpp>

namespace weft {
namespace {

// Every item within the threshold, however many.
absl::StatusOr<SearchResult> AllNear(const Signature& query, SearchOptions options,
                                     const Searcher& search) {
  for (options.k = 32;; options.k *= 8) {
    WEFT_ASSIGN_OR_RETURN(SearchResult result, search(query, options));
    if (result.hits.size() < options.k) return result;
  }
}

}  // namespace

absl::StatusOr<Duplicates> Duplicates::Find(const ModelSpace& space,
                                            std::span<const IndexEntry> entries,
                                            const SearchOptions& options, const Searcher& search,
                                            Progress& progress) {
  Duplicates found;
  boost::disjoint_sets_with_storage<> sets(entries.size());
  // A copy of an item has the same neighbours, so thousands of blank tiles take one search.
  std::vector<std::atomic<bool>> is_copy(entries.size());
  std::mutex mutex;
  absl::Status status;
  WEFT_RETURN_IF_ERROR(progress.ForEach("searching", entries.size(), [&](std::size_t i) {
    if (is_copy[i]) return;
    const auto result =
        AllNear({entries[i].row, entries[i].row + space.row_size()}, options, search);
    const std::scoped_lock lock(mutex);
    if (!result.ok()) return status.Update(result.status());
    found.exact = found.exact && result->exact;
    for (const Neighbour& hit : result->hits) {
      const auto other =
          std::ranges::lower_bound(entries, hit.entry.item->id, {},
                                   [](const IndexEntry& entry) -> auto& { return entry.item->id; });
      // An item that was written since `entries` were listed is passed over.
      if (other == entries.end() || other->item->id != hit.entry.item->id) continue;
      const std::size_t j = other - entries.begin();
      sets.union_set(i, j);
      if (hit.divergence == 0) is_copy[j] = true;
    }
  }));
  WEFT_RETURN_IF_ERROR(status);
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
