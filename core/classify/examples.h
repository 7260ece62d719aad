// The labelled signatures that classifiers learn from and evaluations score.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/random.h"
#include "core/search/snapshot.h"

namespace weft {

// An immutable list of labelled items, each known by its position. It refers to a space and to
// entries, which must outlive it. Several threads may read it at once.
class Examples {
 public:
  // Keeps those of `entries` that have a label, in their order.
  Examples(const ModelSpace& space, std::span<const IndexEntry> entries);

  // Keeps the labelled items that `filter` accepts, in order of id.
  Examples(const ModelSpace& space, const IndexSnapshot& snapshot, const Filter& filter = {});

  // Returns the examples at `indexes`. The classes keep their numbers, even if some are left empty.
  Examples Subset(std::span<const int> indexes) const;

  const ModelSpace& space() const { return *space_; }
  int size() const { return static_cast<int>(entries_.size()); }
  std::span<const IndexEntry> entries() const { return entries_; }
  const float* row(int example) const { return entries_[example].row; }
  double Divergence(int a, int b) const { return space_->Divergence(row(a), row(b)); }

  // Returns exactly the k examples nearest to `query`, in order of divergence and then of id.
  std::vector<Neighbour> Nearest(const float* query, std::size_t k) const;

  // A class is an index into the sorted labels.
  const std::vector<std::string>& labels() const { return labels_; }
  int classes() const { return static_cast<int>(labels_.size()); }
  int ClassOf(int example) const { return classes_[example]; }
  int ClassOf(const Item& item) const;
  // Returns the positions of the examples of each class.
  std::vector<std::vector<int>> Members() const;

  // Draws up to `count` examples at random, sharing them as evenly among the classes as their sizes
  // allow. Every class that has an example gives one, even if that exceeds `count`. The positions
  // are sorted.
  std::vector<int> Balanced(int count, Random& random) const;
  // Draws up to `count` distinct examples at random, and returns their positions sorted.
  std::vector<int> Draw(int count, Random& random) const;

 private:
  const ModelSpace* space_;
  std::vector<IndexEntry> entries_;
  std::vector<std::string> labels_;
  std::vector<int> classes_;
  // Speeds up Nearest. It is set only while the entries come from it and are in order of id.
  std::optional<IndexSnapshot> index_;
};

}  // namespace weft
