// Labelled signatures.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/random.h"
#include "core/search/snapshot.h"

namespace weft {

// Refers to a space and to entries, which must outlive it.
class Examples {
 public:
  // Keeps the labelled ones of `entries`, in their order.
  Examples(const ModelSpace& space, std::span<const IndexEntry> entries);

  // The labelled items that `filter` accepts, in order of id.
  Examples(const ModelSpace& space, const IndexSnapshot& snapshot, const Filter& filter = {});

  // Some of these examples, under the same class numbers.
  Examples Subset(std::span<const int> indexes) const;

  const ModelSpace& space() const { return *space_; }
  int size() const { return static_cast<int>(entries_.size()); }
  std::span<const IndexEntry> entries() const { return entries_; }
  const float* row(int example) const { return entries_[example].row; }
  double Divergence(int a, int b) const { return space_->Divergence(row(a), row(b)); }

  // Exactly the k examples nearest to `query`, in order of divergence and then of id.
  std::vector<Neighbour> Nearest(const float* query, std::size_t k) const;

  // A class is an index into the sorted labels.
  const std::vector<std::string>& labels() const { return labels_; }
  int classes() const { return static_cast<int>(labels_.size()); }
  int ClassOf(int example) const { return classes_[example]; }
  int ClassOf(const Item& item) const;
  // The examples of each class.
  std::vector<std::vector<int>> Members() const;

  // Up to `count` examples at random, as many of each class as that class has room for, in order.
  std::vector<int> Balanced(int count, Random& random) const;
  // Up to `count` examples at random, in order.
  std::vector<int> Draw(int count, Random& random) const;

 private:
  const ModelSpace* space_;
  std::vector<IndexEntry> entries_;
  std::vector<std::string> labels_;
  std::vector<int> classes_;
  std::optional<IndexSnapshot> index_;  // Only while the entries are its own, in order of id.
};

}  // namespace weft
