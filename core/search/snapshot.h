// An index as it was at one revision, and its search.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/search/sketch_run.h"

namespace weft {

// The living items of an index, in slots without gaps, with the sketches of the first of them.
struct PackedIndex {
  std::vector<IndexEntry> entries;
  std::vector<SketchBatch> sketches;
};

// Later changes do not show in it. Cheap to copy.
class IndexSnapshot {
 public:
  std::uint64_t revision() const { return revision_; }
  std::size_t size() const { return size_; }
  // The slots that a search must scan because they have no sketch yet.
  std::size_t unsketched() const { return slots_.end() - sketched(); }

  // The k accepted items nearest to `query`, or all that there are. They are exact unless the
  // space has no lower bound, the index is large, and the options allow a short-list.
  SearchResult Nearest(const float* query, const SearchOptions& options) const;

  // The accepted items, in order of id.
  std::vector<IndexEntry> Entries(const Filter& filter = {}) const;

  // The number of items with each label, the empty one included.
  std::map<std::string, std::size_t> CountLabels() const;

  PackedIndex Packed() const;

 private:
  friend class Index;

  explicit IndexSnapshot(const ModelSpace& space) : space_(&space), slots_(space.row_size()) {}

  Slot sketched() const { return runs_.empty() ? 0 : runs_.back()->batch().end; }
  bool Accepts(Slot slot, const Filter& filter) const;
  bool AcceptsFew(const Filter& filter) const;
  void Scan(const float* query, Slot first, Slot end, const Filter& filter, TopK& found) const;
  void SearchBounded(const SketchRun& run, const Sketch& sketch, const float* query,
                     const SearchOptions& options, TopK& found) const;
  std::vector<Slot> ShortList(const SketchRun& run, const Sketch& sketch,
                              const SearchOptions& options) const;

  const ModelSpace* space_;
  Slots slots_;
  std::vector<std::shared_ptr<const SketchRun>> runs_;  // Their ranges follow on from slot 0.
  std::size_t size_ = 0;
  std::uint64_t revision_ = 0;
};

}  // namespace weft
