#include "core/search/index.h"

#include <algorithm>
#include <utility>

#include <oneapi/tbb/parallel_invoke.h>

#include "core/random.h"

namespace weft {
namespace {

// Below these sizes a scan is quick enough. The second is higher because a scan is exact.
constexpr std::size_t kLeastForBounds = 3000, kLeastForShortLists = 10000;
// A basis is refitted after this many times as many slots as it was fitted to. The index has then
// grown eightfold, so all the sketching that is done again adds up to about a seventh more.
constexpr std::size_t kRefitGrowth = 7;
// Sketches are published in steps of this many, so that searches gain from them early.
constexpr Slot kSketchesPerStep = 4096;

}  // namespace

void Index::Adopt(std::vector<std::vector<Item>> items, const std::shared_ptr<const float>& rows,
                  std::vector<SketchBatch> sketches) {
  const std::size_t blocks = items.size();
  std::unique_ptr<KeyedSlots> keyed;
  std::vector<std::shared_ptr<const SketchRun>> runs;
  tbb::parallel_invoke(
      [&] {
        keyed = std::make_unique<KeyedSlots>(Slots(space_.row_size(), std::move(items), rows));
      },
      [&] {
        for (SketchBatch& batch : sketches)
          runs.push_back(std::make_shared<SketchRun>(std::move(batch), true));
      });
  const MutexLock maintaining(maintain_mutex_);
  const MutexLock writing(write_mutex_);
  until_refit_ = blocks * Slots::kBlock;
  if (!runs.empty()) sketcher_ = runs.back()->batch().sketcher;
  keyed_ = std::move(keyed);
  draft_.runs_ = std::move(runs);
  Publish();
}

void Index::Apply(std::vector<Change> changes, std::uint64_t revisions) {
  const MutexLock writing(write_mutex_);
  draft_.revision_ += revisions;
  for (Change& change : changes) {
    change.signature.empty() ? keyed_->Remove(change.item.id)
                             : keyed_->Put(std::move(change.item), change.signature.data());
  }
  Publish();
}

void Index::Publish() {
  draft_.slots_ = keyed_->slots();
  draft_.size_ = keyed_->size();
  IndexSnapshot outdated = draft_;  // Outlives the lock, as it may be the last owner of old blocks.
  const MutexLock publishing(publish_mutex_);
  std::swap(published_, outdated);
}

IndexSnapshot Index::Snapshot() const {
  const MutexLock publishing(publish_mutex_);
  return published_;
}

void Index::Maintain(bool thorough, const std::stop_token& stop) {
  const MutexLock maintaining(maintain_mutex_);
  const IndexSnapshot now = Snapshot();
  if (now.slots_.end() > (now.size() * 3 / 2) + Slots::kBlock) Compact();
  if (!space_.has_surrogates()) return;
  const std::size_t least = space_.surrogates_are_exact() ? kLeastForBounds : kLeastForShortLists;
  if (now.size() < least) {
    if (now.runs_.empty()) return;
    const MutexLock writing(write_mutex_);
    draft_.runs_.clear();
    sketcher_ = nullptr;
    return Publish();
  }
  if (sketcher_ == nullptr || until_refit_ == 0) Refit(stop);
  // Ends with what was there at the start, so that steady writes cannot keep it from returning.
  for (std::size_t steps = (now.unsketched() / kSketchesPerStep) + 1;
       steps > 0 && !stop.stop_requested(); --steps) {
    if (!SketchNewSlots(thorough)) break;
  }
}

// Copies the living slots without the write lock, and then catches up under it.
void Index::Compact() {
  const IndexSnapshot before = Snapshot();
  PackedIndex packed = before.Packed();
  auto keyed = std::make_unique<KeyedSlots>(Slots(space_.row_size()));
  for (const IndexEntry& entry : packed.entries) keyed->Put(*entry.item, entry.row);
  std::vector<std::shared_ptr<const SketchRun>> runs;
  runs.reserve(packed.sketches.size());
  for (SketchBatch& batch : packed.sketches)
    runs.push_back(std::make_shared<SketchRun>(std::move(batch)));

  const MutexLock writing(write_mutex_);
  for (Slot old = 0; old < draft_.slots_.end(); ++old) {
    const bool copied = old < before.slots_.end() && before.slots_.Alive(old);
    if (copied == draft_.slots_.Alive(old)) continue;
    const IndexEntry entry = draft_.slots_[old];
    copied ? keyed->Remove(entry.item->id) : keyed->Put(*entry.item, entry.row);
  }
  keyed_.swap(keyed);
  draft_.runs_ = std::move(runs);
  Publish();
}

// The old runs serve until their slots are sketched again, and new slots are kept up with
// meanwhile.
void Index::Refit(const std::stop_token& stop) {
  const IndexSnapshot before = Snapshot();
  if (before.size() == 0) return;
  std::vector<const float*> sample;
  for (Random random(before.size()); sample.size() < Sketcher::kSample;) {
    const Slot slot = random.Below(static_cast<int>(before.slots_.end()));
    if (before.slots_.Alive(slot)) sample.push_back(before.slots_[slot].row);
  }
  sketcher_ = Sketcher::Fit(space_, sample);
  until_refit_ = before.unsketched() + (kRefitGrowth * before.size());
  if (before.runs_.empty()) return;
  SketchBatch batch{.sketcher = sketcher_};
  while (batch.end < before.sketched()) {
    if (stop.stop_requested()) return;
    batch.Extend(before.slots_, std::min(batch.end + (kSketchesPerStep / 4), before.sketched()));
    SketchNewSlots(false);
  }
  ReplaceRuns(0, before.runs_.size(), std::move(batch));
}

// Runs of like size are merged, so there are few, and each sketch is moved only a few times.
bool Index::SketchNewSlots(bool thorough) {
  const IndexSnapshot now = Snapshot();
  if (sketcher_ == nullptr || now.unsketched() < (thorough ? 1 : Slots::kBlock)) return false;
  SketchBatch fresh{.sketcher = sketcher_, .end = now.sketched()};
  fresh.Extend(now.slots_, std::min(now.slots_.end(), fresh.end + kSketchesPerStep));
  until_refit_ -= std::min<std::size_t>(until_refit_, fresh.end - now.sketched());

  const std::size_t ratio = thorough && fresh.end == now.slots_.end() ? 16 : 2;
  std::size_t first = now.runs_.size(), count = fresh.slots.size();
  for (; first > 0; count += now.runs_[--first]->batch().slots.size()) {
    const SketchBatch& earlier = now.runs_[first - 1]->batch();
    if (earlier.sketcher != sketcher_ || earlier.slots.size() > (ratio * count) + Slots::kBlock)
      break;
  }
  for (const auto& run : std::span(now.runs_).subspan(first)) {
    fresh.Append(run->batch(),
                 [&](Slot slot) { return now.slots_.Alive(slot) ? slot : SketchBatch::kDropped; });
  }
  ReplaceRuns(first, now.runs_.size() - first, std::move(fresh));
  return true;
}

void Index::ReplaceRuns(std::size_t first, std::size_t count, SketchBatch batch) {
  const auto run = std::make_shared<const SketchRun>(std::move(batch));
  const MutexLock writing(write_mutex_);
  const auto at = draft_.runs_.begin() + static_cast<std::ptrdiff_t>(first);
  draft_.runs_.insert(draft_.runs_.erase(at, at + static_cast<std::ptrdiff_t>(count)), run);
  Publish();
}

}  // namespace weft
