#include "core/search/index.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <span>
#include <tuple>
#include <utility>

#include <oneapi/tbb/blocked_range.h>
#include <oneapi/tbb/parallel_reduce.h>

namespace weft {

constexpr std::size_t kBlockSlots = 256;

// A slot is written once, before any snapshot that counts it. Only `died` changes after that.
class IndexBlock {
 public:
  explicit IndexBlock(std::size_t row_size) : row_size_(row_size), rows_(kBlockSlots * row_size) {
    for (auto& revision : died) revision = std::numeric_limits<std::uint64_t>::max();
  }

  float* Row(std::size_t slot) { return rows_.data() + (slot * row_size_); }

  std::array<Item, kBlockSlots> items;
  std::array<std::atomic<std::uint64_t>, kBlockSlots> died;  // The first revision without the slot.

 private:
  std::size_t row_size_;
  std::vector<float> rows_;
};

namespace {

bool Closer(const Neighbour& a, const Neighbour& b) {
  return std::tie(a.divergence, a.entry.item->id) < std::tie(b.divergence, b.entry.item->id);
}

// The k best neighbours so far, as a heap with the worst on top.
class TopK {
 public:
  explicit TopK(const SearchOptions& options)
      : k_(options.k), limit_(options.max_divergence), group_by_(options.group_by) {}

  // Offers those of `entries`, at most a block of them, that their lower bounds do not rule out.
  void Scan(const ModelSpace& space, const float* query, std::span<const IndexEntry> entries) {
    std::array<const float*, kBlockSlots> rows;
    std::array<float, kBlockSlots> bounds;
    std::ranges::transform(entries, rows.begin(), &IndexEntry::row);
    space.LowerBounds(query, std::span(rows).first(entries.size()), bounds.data());
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (bounds[i] <= limit_)
        Offer({.entry = entries[i], .divergence = space.Divergence(query, rows[i])});
    }
  }

  void Offer(const Neighbour& neighbour) {
    if (neighbour.divergence > limit_ || !MakeRoomInGroup(neighbour)) return;
    heap_.push_back(neighbour);
    std::ranges::push_heap(heap_, Closer);
    if (heap_.size() > k_) {
      std::ranges::pop_heap(heap_, Closer);
      if (const std::string* group = GroupOf(heap_.back())) best_of_group_.erase(*group);
      heap_.pop_back();
    }
    if (heap_.size() == k_) limit_ = heap_.front().divergence;
  }

  std::vector<Neighbour> Sorted() && {
    std::ranges::sort_heap(heap_, Closer);
    return std::move(heap_);
  }

 private:
  const std::string* GroupOf(const Neighbour& neighbour) const {
    return group_by_.empty() ? nullptr : FieldOf(*neighbour.entry.item, group_by_);
  }

  // Takes out the one that `neighbour` beats in its group. False if that one beats it instead.
  bool MakeRoomInGroup(const Neighbour& neighbour) {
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

  std::size_t k_;
  double limit_;  // Nothing farther than this can get in.
  std::string_view group_by_;
  std::vector<Neighbour> heap_;
  absl::flat_hash_map<std::string_view, Neighbour> best_of_group_;  // Of those in the heap.
};

// Runs `scan(block, best)` for each block on every core, and merges what they find.
template <typename Scan>
std::vector<Neighbour> ScanBlocks(std::size_t blocks, const SearchOptions& options, Scan scan) {
  if (options.k == 0) return {};
  const auto scan_range = [&](const tbb::blocked_range<std::size_t>& range, TopK best) {
    for (std::size_t block = range.begin(); block < range.end(); ++block) scan(block, best);
    return best;
  };
  const auto merge = [](TopK into, TopK from) {
    for (const Neighbour& neighbour : std::move(from).Sorted()) into.Offer(neighbour);
    return into;
  };
  return tbb::parallel_reduce(tbb::blocked_range<std::size_t>(0, blocks), TopK(options), scan_range,
                              merge)
      .Sorted();
}

}  // namespace

std::vector<Neighbour> NearestOf(const ModelSpace& space, const float* query,
                                 std::span<const IndexEntry> entries, std::size_t k) {
  const auto scan = [&](std::size_t block, TopK& best) {
    const auto rest = entries.subspan(block * kBlockSlots);
    best.Scan(space, query, rest.first(std::min(rest.size(), kBlockSlots)));
  };
  return ScanBlocks((entries.size() + kBlockSlots - 1) / kBlockSlots, {.k = k}, scan);
}

template <typename Visit>
void IndexSnapshot::ForEachIn(std::size_t block, const Filter& filter, Visit visit) const {
  IndexBlock& slots = *(*blocks_)[block];
  const std::size_t used = std::min(kBlockSlots, slots_ - (block * kBlockSlots));
  const bool filtered = !filter.empty();
  for (std::size_t slot = 0; slot < used; ++slot) {
    if (slots.died[slot].load(std::memory_order_relaxed) <= revision_) continue;
    if (filtered && !filter.Accepts(slots.items[slot])) continue;
    visit(IndexEntry{.item = &slots.items[slot], .row = slots.Row(slot)});
  }
}

std::vector<Neighbour> IndexSnapshot::Nearest(const float* query,
                                              const SearchOptions& options) const {
  const auto scan = [&](std::size_t block, TopK& best) {
    std::array<IndexEntry, kBlockSlots> accepted;
    std::size_t count = 0;
    ForEachIn(block, options.filter, [&](const IndexEntry& entry) { accepted[count++] = entry; });
    best.Scan(*space_, query, std::span(accepted).first(count));
  };
  return ScanBlocks(blocks_->size(), options, scan);
}

std::vector<IndexEntry> IndexSnapshot::Entries(const Filter& filter) const {
  std::vector<IndexEntry> entries;
  for (std::size_t block = 0; block < blocks_->size(); ++block) {
    ForEachIn(block, filter, [&](const IndexEntry& entry) { entries.push_back(entry); });
  }
  std::ranges::sort(entries, {}, [](const IndexEntry& entry) -> auto& { return entry.item->id; });
  return entries;
}

std::map<std::string, std::size_t> IndexSnapshot::CountLabels() const {
  std::map<std::string, std::size_t> counts;
  for (std::size_t block = 0; block < blocks_->size(); ++block) {
    ForEachIn(block, {}, [&](const IndexEntry& entry) { ++counts[entry.item->label]; });
  }
  return counts;
}

Index::Index(const ModelSpace& space) {
  draft_.space_ = &space;
  published_ = draft_;
}

void Index::Apply(std::vector<Change> changes, std::uint64_t revisions) {
  const std::scoped_lock writing(write_mutex_);
  draft_.revision_ += revisions;
  for (Change& change : changes) {
    if (const auto old = slot_of_.find(change.item.id); old != slot_of_.end()) {
      (*draft_.blocks_)[old->second / kBlockSlots]->died[old->second % kBlockSlots] =
          draft_.revision_;
      slot_of_.erase(old);
    }
    if (!change.signature.empty()) Append(std::move(change.item), change.signature.data());
  }
  if (draft_.slots_ > (slot_of_.size() * 3 / 2) + kBlockSlots) Compact();
  draft_.size_ = slot_of_.size();
  IndexSnapshot outdated = draft_;  // Outlives the lock, as it may be the last owner of old blocks.
  const std::scoped_lock publishing(publish_mutex_);
  std::swap(published_, outdated);
}

void Index::Append(Item item, const float* row) {
  const std::size_t slot = draft_.slots_ % kBlockSlots, row_size = draft_.space_->row_size();
  if (slot == 0) {
    auto blocks = std::make_shared<IndexSnapshot::Blocks>(*draft_.blocks_);
    blocks->push_back(std::make_shared<IndexBlock>(row_size));
    draft_.blocks_ = std::move(blocks);
  }
  IndexBlock& block = *draft_.blocks_->back();
  block.items[slot] = std::move(item);
  std::copy_n(row, row_size, block.Row(slot));
  slot_of_[block.items[slot].id] = draft_.slots_++;
}

void Index::Compact() {
  const IndexSnapshot sparse = draft_;
  draft_.blocks_ = std::make_shared<IndexSnapshot::Blocks>();
  draft_.slots_ = 0;
  slot_of_.clear();
  for (std::size_t block = 0; block < sparse.blocks_->size(); ++block) {
    sparse.ForEachIn(block, {}, [&](const IndexEntry& entry) { Append(*entry.item, entry.row); });
  }
}

IndexSnapshot Index::Snapshot() const {
  const std::scoped_lock publishing(publish_mutex_);
  return published_;
}

}  // namespace weft
