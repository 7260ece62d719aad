// Examples whose divergences are computed once, for work that asks for each many times.
#pragma once

#include <memory>
#include <vector>

#include "core/classify/examples.h"
#include "core/progress.h"

namespace weft {

// Holds every divergence between some examples. It is itself a space, whose rows are only positions
// in the table, so code that works on Examples needs no second form.
class TabulatedExamples : public ModelSpace {
 public:
  // The largest number of examples to tabulate. The table takes 144 MB at this size.
  static constexpr int kMaxSize = 6000;

  // Computes the table on every core. The items of `examples` must outlive the result.
  static absl::StatusOr<std::unique_ptr<TabulatedExamples>> Of(const Examples& examples,
                                                               Progress& progress);

  // Returns the same items in the same order. They are valid while this object lives.
  Examples examples() const { return {*this, entries_}; }

 private:
  explicit TabulatedExamples(const Examples& examples);

  Measure measure() const override { return measure_; }
  std::size_t parameter_count() const override { return 1; }
  std::size_t row_size() const override { return parameter_count(); }
  absl::Status Derive(float* /*row*/) const override { return Internal("a table has no new rows"); }
  double Divergence(const float* a, const float* b) const override;
  void LowerBounds(const float* query, std::span<const float* const> rows,
                   float* out) const override;

  Measure measure_;
  std::vector<float> numbers_;  // Each item's row is one float, which is its position.
  std::vector<float> table_;
  std::vector<IndexEntry> entries_;
};

}  // namespace weft
