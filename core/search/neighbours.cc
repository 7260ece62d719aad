#include "core/search/neighbours.h"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_reduce.h>

namespace weft {
namespace {

// Lower bounds are found for this many rows at once, in buffers on the stack.
constexpr std::size_t kChunk = 256;

bool Closer(const Neighbour& a, const Neighbour& b) {
  return std::tie(a.divergence, a.entry.item->id) < std::tie(b.divergence, b.entry.item->id);
}

std::span<const IndexEntry> ChunkOf(std::span<const IndexEntry> entries, std::size_t start) {
  return entries.subspan(start, std::min(entries.size() - start, kChunk));
}

}  // namespace

void TopK::Scan(const ModelSpace& space, const float* query, std::span<const IndexEntry> entries) {
  std::array<const float*, kChunk> rows;
  std::array<float, kChunk> bounds;
  for (std::size_t start = 0; start < entries.size(); start += kChunk) {
    const std::span<const IndexEntry> chunk = ChunkOf(entries, start);
    std::ranges::transform(chunk, rows.begin(), &IndexEntry::row);
    space.LowerBounds(query, std::span(rows).first(chunk.size()), bounds.data());
    for (std::size_t i = 0; i < chunk.size(); ++i) {
      if (bounds[i] <= limit_)
        Offer({.entry = chunk[i], .divergence = space.Divergence(query, rows[i])});
    }
  }
}

bool TopK::Offer(const Neighbour& neighbour) {
  if (k_ == 0 || neighbour.divergence > limit_ || !MakeRoomInGroup(neighbour)) return false;
  heap_.push_back(neighbour);
  std::ranges::push_heap(heap_, Closer);
  if (heap_.size() > k_) {
    std::ranges::pop_heap(heap_, Closer);
    if (const std::string* group = GroupOf(heap_.back())) best_of_group_.erase(*group);
    heap_.pop_back();
  }
  if (heap_.size() == k_) limit_ = heap_.front().divergence;
  return true;
}

void TopK::ScanInParallel(std::size_t parts, const std::function<void(std::size_t, TopK&)>& scan) {
  // Waking another core costs more than a few parts do.
  constexpr std::size_t kGrain = 4;
  const auto scan_range = [&](const tbb::blocked_range<std::size_t>& range, TopK best) {
    for (std::size_t part = range.begin(); part < range.end(); ++part) scan(part, best);
    return best;
  };
  const auto merge = [](TopK into, const TopK& from) {
    for (const Neighbour& neighbour : from.heap_) into.Offer(neighbour);
    return into;
  };
  const SearchOptions bounds{.k = k_, .max_divergence = limit_};
  TopK empty(bounds);
  empty.group_by_ = group_by_;
  *this = merge(std::move(*this),
                tbb::parallel_reduce(tbb::blocked_range<std::size_t>(0, parts, kGrain), empty,
                                     scan_range, merge));
}

std::vector<Neighbour> TopK::Sorted() && {
  std::ranges::sort_heap(heap_, Closer);
  return std::move(heap_);
}

const std::string* TopK::GroupOf(const Neighbour& neighbour) const {
  return group_by_.empty() ? nullptr : FieldOf(*neighbour.entry.item, group_by_);
}

// Takes out the neighbour that `neighbour` beats in its group. Returns false if that one beats it
// instead.
bool TopK::MakeRoomInGroup(const Neighbour& neighbour) {
  const std::string* group = GroupOf(neighbour);
  if (group == nullptr) return true;
  const auto [best, fresh] = best_of_group_.try_emplace(*group, neighbour);
  if (fresh) return true;
  if (Closer(best->second, neighbour)) return false;
  const Item* beaten = std::exchange(best->second, neighbour).entry.item;
  std::erase_if(heap_, [&](const Neighbour& held) { return held.entry.item == beaten; });
  std::ranges::make_heap(heap_, Closer);
  return true;
}

std::vector<Neighbour> NearestOf(const ModelSpace& space, const float* query,
                                 std::span<const IndexEntry> entries, std::size_t k) {
  const SearchOptions options{.k = k};
  TopK found(options);
  found.ScanInParallel((entries.size() + kChunk - 1) / kChunk, [&](std::size_t part, TopK& best) {
    best.Scan(space, query, ChunkOf(entries, part * kChunk));
  });
  return std::move(found).Sorted();
}

}  // namespace weft
