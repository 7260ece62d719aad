#include "core/search/sketch_run.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

#include <oneapi/tbb/parallel_for.h>

#include "core/simd/sketch.h"

namespace weft {
namespace {

using simd::kHead;
using simd::kPanel;
using Head = std::array<std::int16_t, kHead>;

constexpr std::size_t kPanelCodes = std::size_t{kHead} * kPanel;
constexpr float kLargestCode = std::numeric_limits<std::int16_t>::max();

std::size_t PanelsFor(std::size_t points) { return (points + kPanel - 1) / kPanel; }
std::size_t PanelIndex(std::size_t point, int coordinate) {
  return (point / kPanel * kPanelCodes) + (coordinate * kPanel) + (point % kPanel);
}

// Codes span this many standard deviations of the widest coordinate each way.
constexpr int kDeviationsPerSide = 12;

double UnitsPerLength(const Sketcher& sketcher) {
  return kLargestCode / (kDeviationsPerSide * sketcher.spread());
}

// Clamping moves no two points apart, so an outlier keeps its bound.
Sketch InUnits(Sketch sketch, const Sketcher& sketcher) {
  const auto scale = static_cast<float>(UnitsPerLength(sketcher));
  for (float& value : sketch) value = std::clamp(value * scale, -kLargestCode, kLargestCode);
  return sketch;
}

// Returns the first coordinates and the length of the rest, which moves no two sketches apart.
template <typename Value>
std::array<Value, kHead> HeadOf(const Value* sketch, int size) {
  std::array<Value, kHead> head;
  std::copy_n(sketch, kHead - 1, head.begin());
  // Whole numbers sum in any order, which lets the compiler use vectors.
  std::int64_t squares = 0;
  for (int d = kHead - 1; d < size; ++d)
    squares += static_cast<std::int32_t>(sketch[d] * sketch[d]);
  head.back() =
      static_cast<Value>(std::rint(std::min(std::sqrt(static_cast<float>(squares)), kLargestCode)));
  return head;
}

struct Point {
  Head head;
  std::uint32_t position;
};

// Halves the points along their widest coordinate, down to whole leaves.
void Divide(std::span<Point> points) {
  if (points.size() <= kPanel) return;
  // The widest coordinate is judged from at most this many points, as it affects only speed.
  constexpr int kSpreadSample = 128;
  std::array<float, kHead> sums{}, squares{};
  float count = 0;
  for (std::size_t i = 0; i < points.size(); i += (points.size() / kSpreadSample) + 1, ++count) {
    for (int d = 0; d < kHead; ++d) {
      const auto gap = static_cast<float>(points[i].head[d] - points[0].head[d]);
      sums[d] += gap;
      squares[d] += gap * gap;
    }
  }
  for (int d = 0; d < kHead; ++d) squares[d] -= sums[d] * sums[d] / count;
  const auto widest = std::ranges::max_element(squares) - squares.begin();
  const std::size_t half = PanelsFor(points.size()) / 2 * kPanel;
  std::ranges::nth_element(points, points.begin() + static_cast<std::ptrdiff_t>(half), {},
                           [widest](const Point& point) { return point.head[widest]; });
  Divide(points.first(half));
  Divide(points.subspan(half));
}

}  // namespace

void SketchBatch::Extend(const Slots& all, Slot new_end) {
  std::vector<std::optional<Sketch>> sketches(new_end - end);
  tbb::parallel_for(end, new_end, [&](Slot slot) {
    if (all.Alive(slot)) sketches[slot - end] = sketcher->Of(all[slot].row);
  });
  for (std::optional<Sketch>& sketch : sketches) {
    const Slot slot = end++;
    if (!all.Alive(slot)) continue;
    (sketch ? slots : loose).push_back(slot);
    if (!sketch) continue;
    for (const float value : InUnits(*std::move(sketch), *sketcher))
      codes.push_back(static_cast<std::int16_t>(std::rint(value)));
  }
}

void SketchBatch::Append(const SketchBatch& next, const std::function<Slot(Slot)>& renumber) {
  const std::size_t size = sketcher->size();
  codes.reserve(codes.size() + next.codes.size());
  for (std::size_t i = 0; i < next.slots.size(); ++i) {
    const Slot slot = renumber(next.slots[i]);
    if (slot == kDropped) continue;
    slots.push_back(slot);
    codes.insert(codes.end(), &next.codes[i * size], &next.codes[i * size] + size);
  }
  std::ranges::transform(next.loose, std::back_inserter(loose), renumber);
  std::erase(loose, kDropped);
}

SketchRun::SketchRun(SketchBatch batch, bool arranged) : batch_(std::move(batch)) {
  if (!arranged) Arrange();
  const std::size_t count = batch_.slots.size(), leaves = PanelsFor(count);
  const int size = batch_.sketcher->size();
  heads_.resize(leaves * kPanelCodes);
  low_.assign(PanelsFor(leaves) * kPanelCodes, std::numeric_limits<std::int16_t>::max());
  high_.assign(low_.size(), std::numeric_limits<std::int16_t>::min());
  const auto fill = [&](std::size_t i) {
    const Head head = HeadOf(&batch_.codes[i * size], size);
    for (int d = 0; d < kHead; ++d) {
      const std::size_t corner = PanelIndex(i / kPanel, d);
      heads_[PanelIndex(i, d)] = head[d];
      low_[corner] = std::min(low_[corner], head[d]);
      high_[corner] = std::max(high_[corner], head[d]);
    }
  };
  // A panel of boxes at a time, so that no two threads write to one.
  constexpr std::size_t kPoints = std::size_t{kPanel} * kPanel;
  tbb::parallel_for(std::size_t{0}, count, kPoints, [&](std::size_t start) {
    for (std::size_t i = start; i < std::min(count, start + kPoints); ++i) fill(i);
  });
}

void SketchRun::Arrange() {
  const int size = batch_.sketcher->size();
  std::vector<Point> points(batch_.slots.size());
  for (std::uint32_t i = 0; i < points.size(); ++i)
    points[i] = {.head = HeadOf(&batch_.codes[std::size_t{i} * size], size), .position = i};
  Divide(points);
  std::vector<Slot> slots(points.size());
  std::vector<std::int16_t> codes(batch_.codes.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    slots[i] = batch_.slots[points[i].position];
    std::copy_n(&batch_.codes[std::size_t{points[i].position} * size], size, &codes[i * size]);
  }
  batch_.slots = std::move(slots);
  batch_.codes = std::move(codes);
}

class SketchRun::Searcher {
 public:
  Searcher(const SketchRun& run, const Sketch& query, const Visitor& visitor)
      : run_(run),
        visitor_(visitor),
        units_(UnitsPerLength(*run.batch_.sketcher)),
        query_(InUnits(query, *run.batch_.sketcher)),
        head_(HeadOf(query_.data(), static_cast<int>(query_.size()))) {}

  // Takes the leaves in ever larger batches, nearest first, since each batch narrows the reach for
  // the next.
  void Run(std::size_t batch_size) {
    constexpr int kSampledLeaves = 512;
    constexpr int kBatchGrowth = 4;
    const std::size_t count = PanelsFor(run_.batch_.slots.size());
    std::vector<float> distances(PanelsFor(count) * kPanel);
    simd::BoxDistances(head_.data(), run_.low_.data(), run_.high_.data(),
                       static_cast<int>(PanelsFor(count)), distances.data());
    distances.resize(count);
    // A sample of the leaves' distances says where each batch ends, so that the leaves need not be
    // sorted.
    const std::size_t step = (count / kSampledLeaves) + 1;
    std::vector<float> sample;
    for (std::size_t leaf = 0; leaf < count; leaf += step) sample.push_back(distances[leaf]);
    std::ranges::sort(sample);
    float done = -1;
    while (done < Limit()) {
      const float next = batch_size / step < sample.size()
                             ? std::min(sample[batch_size / step], Limit())
                             : Limit();
      leaves_.clear();
      for (std::uint32_t leaf = 0; leaf < count; ++leaf) {
        if (distances[leaf] > done && distances[leaf] <= next) leaves_.push_back(leaf);
      }
      VisitLeaves();
      done = next;
      batch_size *= kBatchGrowth;
    }
  }

 private:
  // Returns the reach in squared code units, widened so that rounding cannot rule out a hit.
  float Limit() const {
    // This relative slack covers the rounding of distances that are summed in floats.
    constexpr double kFloatSlack = 1e-5;
    // A code is off by half a unit, and the head's last coordinate by under this many.
    constexpr int kHeadSlack = 10;
    // This stands for an infinite reach, and is finite as a float.
    constexpr double kNoLimit = 1e30;
    const double limit = (visitor_.reach() * units_ * (1 + kFloatSlack)) +
                         (std::sqrt(query_.size()) / 2) + kHeadSlack;
    return static_cast<float>(std::min(limit * limit, kNoLimit));
  }

  void VisitLeaves() {
    // Heads are prefetched this many leaves ahead.
    constexpr std::size_t kAhead = 4;
    const SketchBatch& batch = run_.batch_;
    const float limit = Limit();
    chosen_.clear();
    for (std::size_t i = 0; i < leaves_.size(); ++i) {
      for (std::size_t at = 0; i + kAhead < leaves_.size() && at < kPanelCodes; at += kPanel)
        __builtin_prefetch(&run_.heads_[(leaves_[i + kAhead] * kPanelCodes) + at]);
      for (std::uint32_t within =
               simd::PanelWithin(head_.data(), &run_.heads_[leaves_[i] * kPanelCodes], limit);
           within != 0; within &= within - 1) {
        const std::uint32_t position = (leaves_[i] * kPanel) + std::countr_zero(within);
        if (position < batch.slots.size() &&
            (!visitor_.accepts || visitor_.accepts(batch.slots[position])))
          chosen_.push_back(position);
      }
    }
    distances_.resize(chosen_.size());
    simd::CodeDistances(query_.data(), batch.codes.data(), static_cast<int>(query_.size()), chosen_,
                        distances_.data());
    std::vector<std::pair<float, Slot>> near;
    for (std::size_t i = 0; i < chosen_.size(); ++i) {
      if (distances_[i] <= limit) near.emplace_back(distances_[i], batch.slots[chosen_[i]]);
    }
    std::ranges::make_heap(near, std::greater());
    for (; !near.empty() && near.front().first <= Limit(); near.pop_back()) {
      std::ranges::pop_heap(near, std::greater());
      visitor_.visit(near.back().second, std::sqrt(near.back().first) / units_);
    }
  }

  const SketchRun& run_;
  const Visitor& visitor_;
  double units_;
  Sketch query_;
  std::array<float, kHead> head_;
  std::vector<std::uint32_t> leaves_, chosen_;
  std::vector<float> distances_;
};

void SketchRun::Search(const Sketch& query, std::size_t wanted, const Visitor& visitor) const {
  // The first batch of leaves grows with the number of hits that are wanted.
  constexpr int kMinFirstLeaves = 8;
  constexpr int kHitsPerLeaf = 4;
  Searcher(*this, query, visitor)
      .Run(kMinFirstLeaves + std::min(wanted / kHitsPerLeaf, batch_.slots.size()));
}

}  // namespace weft
