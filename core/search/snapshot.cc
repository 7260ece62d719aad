#include "core/search/snapshot.h"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include "core/random.h"

namespace weft {

bool IndexSnapshot::Accepts(Slot slot, const Filter& filter) const {
  return slots_.Alive(slot) && (filter.empty() || filter.Accepts(*slots_[slot].item));
}

// A scan tests the filter in the order of memory, which wins when little is left to compare.
bool IndexSnapshot::AcceptsFew(const Filter& filter) const {
  if (filter.empty()) return false;
  // If this many random slots all fail, the filter very likely accepts under 1 % of them.
  constexpr int kProbes = 500;
  Random random(0);
  for (int tries = 0; tries < kProbes; ++tries) {
    if (Accepts(random.Below(static_cast<int>(slots_.end())), filter)) return false;
  }
  return true;
}

void IndexSnapshot::Scan(const float* query, Slot first, Slot end, const Filter& filter,
                         TopK& found) const {
  found.ScanInParallel(
      (end - first + Slots::kBlock - 1) / Slots::kBlock, [&](std::size_t part, TopK& best) {
        std::array<IndexEntry, Slots::kBlock> accepted;
        std::size_t count = 0;
        const Slot start = first + (part * Slots::kBlock);
        for (Slot slot = start; slot < std::min(end, start + Slots::kBlock); ++slot) {
          if (Accepts(slot, filter)) accepted[count++] = slots_[slot];
        }
        best.Scan(*space_, query, std::span(accepted).first(count));
      });
}

void IndexSnapshot::SearchBounded(const SketchRun& run, const Sketch& sketch, const float* query,
                                  const SearchOptions& options, TopK& found) const {
  SketchRun::Visitor visitor{
      .reach = [&] { return Sketcher::Reach(found.limit()); },
      .visit =
          [&](Slot slot, double) {
            const IndexEntry entry = slots_[slot];
            if (slots_.Alive(slot))
              found.Offer({.entry = entry, .divergence = space_->Divergence(query, entry.row)});
          }};
  if (!options.filter.empty())
    visitor.accepts = [&](Slot slot) { return Accepts(slot, options.filter); };
  run.Search(sketch, options.k, visitor);
}

std::vector<Slot> IndexSnapshot::ShortList(const SketchRun& run, const Sketch& sketch,
                                           const SearchOptions& options) const {
  // Sketches only approximate the order, so the list is much longer than k.
  constexpr int kShortListBase = 500;
  constexpr int kShortListPerHit = 10;
  const std::size_t length =
      kShortListBase + (kShortListPerHit * std::min<std::size_t>(options.k, size_));
  std::vector<std::pair<double, Slot>> heap;
  run.Search(sketch, length,
             {.reach =
                  [&] {
                    return heap.size() < length ? std::numeric_limits<double>::infinity()
                                                : heap.front().first;
                  },
              .accepts = [&](Slot slot) { return Accepts(slot, options.filter); },
              .visit =
                  [&](Slot slot, double distance) {
                    heap.emplace_back(distance, slot);
                    std::ranges::push_heap(heap);
                    if (heap.size() <= length) return;
                    std::ranges::pop_heap(heap);
                    heap.pop_back();
                  }});
  std::vector<Slot> slots(heap.size());
  std::ranges::transform(heap, slots.begin(), &std::pair<double, Slot>::second);
  return slots;
}

SearchResult IndexSnapshot::Nearest(const float* query, const SearchOptions& options) const {
  TopK found(options);
  SearchResult result{.owner = std::make_shared<Slots>(slots_)};
  // A short-list could hold too few groups.
  const bool needs_bounds = options.exact || !options.group_by.empty();
  const bool use_runs = !runs_.empty() && (runs_[0]->batch().sketcher->bounds() || !needs_bounds) &&
                        !AcceptsFew(options.filter);
  const Sketcher* sketcher = nullptr;
  std::optional<Sketch> sketch;
  Slot searched = 0;
  for (const auto& run : std::span(runs_).first(use_runs ? runs_.size() : 0)) {
    const SketchBatch& batch = run->batch();
    if (std::exchange(sketcher, batch.sketcher.get()) != batch.sketcher.get())
      sketch = sketcher->Of(query);
    if (!sketch) break;
    std::vector<Slot> others = batch.loose;
    if (sketcher->bounds()) {
      SearchBounded(*run, *sketch, query, options, found);
    } else {
      std::ranges::copy(ShortList(*run, *sketch, options), std::back_inserter(others));
      result.exact = false;
    }
    for (const Slot slot : others) {
      if (Accepts(slot, options.filter)) found.Scan(*space_, query, std::array{slots_[slot]});
    }
    searched = batch.end;
  }
  Scan(query, searched, slots_.end(), options.filter, found);
  result.hits = std::move(found).Sorted();
  return result;
}

std::vector<IndexEntry> IndexSnapshot::Entries(const Filter& filter) const {
  std::vector<IndexEntry> entries;
  for (Slot slot = 0; slot < slots_.end(); ++slot) {
    if (Accepts(slot, filter)) entries.push_back(slots_[slot]);
  }
  std::ranges::sort(entries, {}, [](const IndexEntry& entry) -> auto& { return entry.item->id; });
  return entries;
}

std::map<std::string, std::size_t> IndexSnapshot::CountLabels() const {
  std::map<std::string, std::size_t> counts;
  for (Slot slot = 0; slot < slots_.end(); ++slot) {
    if (slots_.Alive(slot)) ++counts[slots_[slot].item->label];
  }
  return counts;
}

PackedIndex IndexSnapshot::Packed() const {
  PackedIndex packed;
  std::vector<Slot> living_before(slots_.end() + 1);
  for (Slot slot = 0; slot < slots_.end(); ++slot) {
    if (slots_.Alive(slot)) packed.entries.push_back(slots_[slot]);
    living_before[slot + 1] = packed.entries.size();
  }
  for (const auto& run : runs_) {
    packed.sketches.push_back(
        {.sketcher = run->batch().sketcher, .end = living_before[run->batch().end]});
    packed.sketches.back().Append(run->batch(), [&](Slot slot) {
      return slots_.Alive(slot) ? living_before[slot] : SketchBatch::kDropped;
    });
  }
  return packed;
}

}  // namespace weft
