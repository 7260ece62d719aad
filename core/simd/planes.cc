#include "core/simd/planes.h"

#include <algorithm>
#include <new>

namespace weft::simd {
namespace {

constexpr std::align_val_t kAlignment{kMaxLanes * sizeof(float)};

}  // namespace

Planes::Planes(int rows, int columns) : Planes(Uninitialised(rows, columns)) {
  std::fill_n(data_.get(), (rows * pitch_) + kMaxLanes, 0.0F);
}

Planes Planes::Uninitialised(int rows, int columns) {
  Planes planes;
  planes.rows_ = rows;
  planes.columns_ = columns;
  // An odd number of vectors per row spreads a column of rows over all cache sets.
  planes.pitch_ = Padded(columns) | kMaxLanes;
  // The last vector lets a kernel start anywhere within the last row.
  const std::size_t bytes = ((rows * planes.pitch_) + kMaxLanes) * sizeof(float);
  planes.data_.reset(static_cast<float*>(::operator new(bytes, kAlignment)));
  return planes;
}

std::vector<const float*> Planes::RowPointers(int column) const {
  std::vector<const float*> pointers(rows_);
  for (int row = 0; row < rows_; ++row) pointers[row] = (*this)[row] + column;
  return pointers;
}

void Planes::Free::operator()(float* data) const { ::operator delete(data, kAlignment); }

}  // namespace weft::simd
