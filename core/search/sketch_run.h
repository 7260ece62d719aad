// The sketches of a range of slots, arranged so that a search looks at few of them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "core/search/sketcher.h"
#include "core/search/slots.h"

namespace weft {

// Sketches in 16-bit codes.
struct SketchBatch {
  // Sketches those of the slots from `end` up to `new_end` that are alive, on every core.
  void Extend(const Slots& all, Slot new_end);
  // Adds those of `next` that `renumber` gives a slot, other than kDropped.
  static constexpr Slot kDropped = ~Slot{0};
  void Append(const SketchBatch& next, const std::function<Slot(Slot)>& renumber);

  std::shared_ptr<const Sketcher> sketcher;
  Slot end = 0;  // The range starts where the batch before ends.
  std::vector<Slot> slots;
  std::vector<std::int16_t> codes;  // `sketcher->size()` a slot.
  std::vector<Slot> loose;          // Those without a sketch, which every search must look at.
};

// Immutable. Neighbouring sketches share a leaf. A search rules out leaves by their bounding boxes,
// then sketches by their first coordinates, and then by all of them.
class SketchRun {
 public:
  // A batch that came from another run is `arranged` already.
  explicit SketchRun(SketchBatch batch, bool arranged = false);

  const SketchBatch& batch() const { return batch_; }

  struct Visitor {
    // How far a sketch may be from the query's and still be wanted. It never rises.
    std::function<double()> reach;
    // Rules out a slot before its whole sketch is read. May be null.
    std::function<bool(Slot)> accepts;
    std::function<void(Slot, double distance)> visit;
  };

  // Visits each accepted slot within the reach, roughly the nearest first. It allows for the
  // rounding of the codes, so it misses none. `wanted` is about how many will settle the reach.
  void Search(const Sketch& query, std::size_t wanted, const Visitor& visitor) const;

 private:
  class Searcher;

  void Arrange();

  SketchBatch batch_;
  std::vector<std::int16_t> heads_;       // A panel a leaf.
  std::vector<std::int16_t> low_, high_;  // The corners of the leaves' boxes, in panels.
};

}  // namespace weft
