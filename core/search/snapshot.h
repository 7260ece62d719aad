// An index as it was at one revision, and its search.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/search/sketch_run.h"

namespace weft {

// The items of an index that have not been removed, renumbered without gaps. The sketches cover the
// first of them.
struct PackedIndex {
  std::vector<IndexEntry> entries;
  std::vector<SketchBatch> sketches;
};

// A view of an index in which later changes do not show. It is cheap to copy, and several threads
// may search it at once.
class IndexSnapshot {
 public:
  std::uint64_t revision() const { return revision_; }
  std::size_t size() const { return size_; }
  // Returns the number of slots that a search must scan because they have no sketch yet.
  std::size_t unsketched() const { return slots_.end() - sketched(); }

  // Returns the k accepted items nearest to `query`, or all that there are. They are exact unless
  // the space has no lower bound, the index is large, and the options allow a short-list.
  SearchResult Nearest(const float* query, const SearchOptions& options) const;

  // Returns the items that `filter` accepts, in order of id. They are valid while this lives.
  std::vector<IndexEntry> Entries(const Filter& filter = {}) const;

  // Returns the number of items with each label, the empty one included.
  std::map<std::string, std::size_t> CountLabels() const;

  // Returns the contents for saving or compacting. The entries are valid while this lives.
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
  // Their ranges follow one another from slot 0.
  std::vector<std::shared_ptr<const SketchRun>> runs_;
  std::size_t size_ = 0;
  std::uint64_t revision_ = 0;
};

}  // namespace weft
