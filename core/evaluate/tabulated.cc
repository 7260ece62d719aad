#include "core/evaluate/tabulated.h"

#include <numeric>

namespace weft {

TabulatedExamples::TabulatedExamples(const Examples& examples)
    : measure_(examples.space().measure()),
      numbers_(examples.size()),
      table_(numbers_.size() * numbers_.size()) {
  std::iota(numbers_.begin(), numbers_.end(), 0.0F);
  for (int i = 0; i < examples.size(); ++i)
    entries_.push_back({.item = examples.entries()[i].item, .row = &numbers_[i]});
}

absl::StatusOr<std::unique_ptr<TabulatedExamples>> TabulatedExamples::Of(const Examples& examples,
                                                                         Progress& progress) {
  std::unique_ptr<TabulatedExamples> tabulated(new TabulatedExamples(examples));
  std::vector<float>& table = tabulated->table_;
  const int size = examples.size();
  // Each item takes the half of the others that follow it around a circle, so all take equally
  // long.
  WEFT_RETURN_IF_ERROR(progress.ForEach("comparing items", size, [&](int a) {
    const int reach = a < size / 2 ? size / 2 : (size - 1) / 2;
    for (int step = 1; step <= reach; ++step) {
      const int b = (a + step) % size;
      table[(a * size) + b] = table[(b * size) + a] = static_cast<float>(examples.Divergence(a, b));
    }
  }));
  return tabulated;
}

double TabulatedExamples::Divergence(const float* a, const float* b) const {
  return table_[(static_cast<std::size_t>(*a) * numbers_.size()) + static_cast<std::size_t>(*b)];
}

void TabulatedExamples::LowerBounds(const float* query, std::span<const float* const> rows,
                                    float* out) const {
  for (const float* row : rows)
    *out++ = static_cast<float>(TabulatedExamples::Divergence(query, row));
}

}  // namespace weft
