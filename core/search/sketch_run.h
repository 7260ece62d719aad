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

// The sketches of a range of slots, stored as 16-bit codes. sketcher.h says what a sketch is.
struct SketchBatch {
  // Sketches the slots from `end` up to `new_end` that have not been removed, on every core.
  void Extend(const Slots& all, Slot new_end);
  // Append adds the sketches of `next` under the slots that `renumber` gives them, and leaves out
  // those for which it returns kDropped.
  static constexpr Slot kDropped = ~Slot{0};
  void Append(const SketchBatch& next, const std::function<Slot(Slot)>& renumber);

  std::shared_ptr<const Sketcher> sketcher;
  Slot end = 0;  // The range ends here, and starts where the batch before it ends.
  std::vector<Slot> slots;
  std::vector<std::int16_t> codes;  // Holds `sketcher->size()` codes for each of `slots`.
  // These slots have no sketch, so every search must look at them.
  std::vector<Slot> loose;
};

// A batch that is ready to search. It is immutable, so threads may share it. Neighbouring sketches
// share a leaf. A search rules out leaves by their bounding boxes, then sketches by their first
// coordinates, and then by all of them.
class SketchRun {
 public:
  // Sorts the batch into leaves. Pass `arranged` to skip that for a batch that came from another
  // run.
  explicit SketchRun(SketchBatch batch, bool arranged = false);

  const SketchBatch& batch() const { return batch_; }

  struct Visitor {
    // Returns how far a sketch may be from the query's and still be wanted. It must never rise.
    std::function<double()> reach;
    // Returns false to rule out a slot before its whole sketch is read. It may be null.
    std::function<bool(Slot)> accepts;
    std::function<void(Slot, double distance)> visit;
  };

  // Visits each accepted slot within the reach, roughly the nearest first. It allows for the
  // rounding of the codes, so it misses none. `wanted` is about how many visits will settle the
  // reach, and affects only the speed.
  void Search(const Sketch& query, std::size_t wanted, const Visitor& visitor) const;

 private:
  class Searcher;

  void Arrange();

  SketchBatch batch_;
  // Holds the first coordinates of the sketches, in one panel per leaf.
  std::vector<std::int16_t> heads_;
  std::vector<std::int16_t> low_, high_;  // The corners of the leaves' boxes, in panels.
};

}  // namespace weft
