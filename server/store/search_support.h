// The two ways in which a store helps a collection to search. A store offers either IndexFiles or
// SketchTables.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "base/status.h"
#include "server/store/records.h"

namespace weft {

// A point in a collection's history: a count of writes for each counter that its store has.
using Revision = std::vector<std::uint64_t>;

// A store that only this server writes to offers these. The collection then searches an index in
// memory, and saves that to a file so that a start need not make it again.
class IndexFiles {
 public:
  struct File {
    std::filesystem::path path;
    Revision revision;  // The file and the changes since this revision are the whole collection.
  };

  virtual ~IndexFiles() = default;

  // Returns the file that was last saved, if any was. It may be missing or damaged by now.
  virtual absl::StatusOr<std::optional<File>> LastSaved() const = 0;
  // Has `write` make a file of about `bytes` bytes, which then takes the place of the last. The
  // store may forget the changes before `revision`. Call it from one thread at a time.
  virtual absl::Status Save(
      const Revision& revision, std::size_t bytes,
      const std::function<absl::Status(const std::filesystem::path&)>& write) = 0;
};

// What core/search/sketcher.h calls a sketch. To a store it is a point in a Euclidean space.
using StoredSketch = std::vector<float>;

// The basis under which a table's sketches were made. Its bytes mean nothing to the store.
struct StoredBasis {
  int number = 0;  // It is 0 if there is no table yet, and is never used for two bases.
  std::function<absl::StatusOr<std::string>()> read;
};

// How a store gets the sketches that it keeps. The collection implements it.
class Sketching {
 public:
  struct NewBasis {
    std::string bytes;
    int dimension = 0;  // The length of each of its sketches.
  };

  virtual ~Sketching() = default;

  // The number of items that Fit has use for. It is 0 if these signatures have no sketches.
  virtual std::size_t sample_size() const = 0;
  virtual absl::StatusOr<NewBasis> Fit(std::span<const ItemRecord> sample) const = 0;
  // Returns nothing for an item that cannot be sketched. Such an item is a candidate in every
  // search.
  virtual absl::StatusOr<std::optional<StoredSketch>> SketchOf(const ItemWrite& write,
                                                               const StoredBasis& basis) const = 0;
};

// One search's view of the sketch tables, for one thread.
class SketchSearch {
 public:
  struct Candidate {
    std::string id;
    double distance = 0;  // From the query's sketch. It is 0 for an item without one.
  };

  virtual ~SketchSearch() = default;

  virtual StoredBasis basis() const = 0;
  // Each of these two may also give a few items that `filter` does not accept.
  // Returns about the `count` nearest sketches, and the items that have none.
  virtual absl::StatusOr<std::vector<Candidate>> Nearest(const StoredSketch& query,
                                                         std::size_t count,
                                                         const Filter& filter) = 0;
  // Returns every item whose sketch may lie within `reach`, which may be infinite.
  virtual absl::StatusOr<std::vector<Candidate>> Within(const StoredSketch& query, double reach,
                                                        const Filter& filter) = 0;
  virtual absl::StatusOr<std::vector<ItemRecord>> Read(const std::vector<std::string>& ids) = 0;
};

// A store that several servers share offers these. It keeps each item's sketch beside its record,
// and finds the candidates of a search there, so that no server need hold the collection.
class SketchTables {
 public:
  virtual ~SketchTables() = default;

  // It may run `search` a second time, if the table makes way for a newer one just then.
  virtual absl::Status Search(const std::function<absl::Status(SketchSearch&)>& search) const = 0;
  // Fits a new basis and fills its table, while searches and writes go on. It does nothing if
  // another server is at it, and goes on from where one that stopped left off.
  virtual absl::Status Refit(const Sketching& sketching, const std::stop_token& stop) = 0;
};

}  // namespace weft
