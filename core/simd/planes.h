// Row storage for the vector kernels.
//
// Kernels work in whole vectors. Unless its comment says otherwise, a kernel that is given `count`
// floats may read and write up to `Padded(count)`, so its rows should live in a `Planes`.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

namespace weft::simd {

// No kernel uses a vector of more floats than this.
inline constexpr int kMaxLanes = 16;

// Rounds `count` up to whole vectors.
constexpr int Padded(int count) { return (count + kMaxLanes - 1) / kMaxLanes * kMaxLanes; }

// A matrix of floats whose rows are aligned and padded. It owns them, and can be moved but not
// copied.
class Planes {
 public:
  Planes() = default;
  // Fills the matrix with zeros, padding included.
  Planes(int rows, int columns);
  // Skips the filling, for a caller that will write every row through a kernel.
  static Planes Uninitialised(int rows, int columns);

  int rows() const { return rows_; }
  int columns() const { return columns_; }
  // Returns the number of floats from the start of one row to the start of the next.
  std::ptrdiff_t pitch() const { return pitch_; }
  bool empty() const { return rows_ == 0; }

  float* operator[](int row) { return data_.get() + (row * pitch_); }
  const float* operator[](int row) const { return data_.get() + (row * pitch_); }

  // Returns the address of `column` in each row.
  std::vector<const float*> RowPointers(int column = 0) const;

 private:
  struct Free {
    void operator()(float* data) const;
  };

  int rows_ = 0;
  int columns_ = 0;
  std::ptrdiff_t pitch_ = 0;
  std::unique_ptr<float, Free> data_;
};

}  // namespace weft::simd
