#include "core/signature/model_space.h"

#include <algorithm>
#include <cmath>

#include <oneapi/tbb/parallel_for.h>

namespace weft {

void ModelSpace::LowerBounds(const float* /*query*/, std::span<const float* const> rows,
                             float* out) const {
  std::fill_n(out, rows.size(), 0.0F);
}

simd::Planes ModelSpace::Table(std::span<const float* const> rows) const {
  const int size = static_cast<int>(rows.size());
  simd::Planes table(size, size);
  tbb::parallel_for(0, size, [&](int i) {
    for (int j = 0; j < i; ++j)
      table[i][j] = table[j][i] = static_cast<float>(Divergence(rows[i], rows[j]));
  });
  return table;
}

simd::Planes ModelSpace::CrossTable(std::span<const float* const> queries,
                                    std::span<const float* const> rows) const {
  simd::Planes table(static_cast<int>(queries.size()), static_cast<int>(rows.size()));
  for (int q = 0; q < table.rows(); ++q) {
    for (int i = 0; i < table.columns(); ++i)
      table[q][i] = static_cast<float>(Divergence(queries[q], rows[i]));
  }
  return table;
}

absl::StatusOr<Signature> ModelSpace::Barycentre(std::span<const float* const> /*rows*/,
                                                 Side /*side*/) const {
  return FailedPrecondition(
      "this needs barycentres, which mixtures, means, ai-gaussian and rotation=exhaustive do not "
      "have; use another signature, such as multiscale");
}

absl::StatusOr<Signature> ModelSpace::FromParameters(std::span<const float> parameters) const {
  if (parameters.size() != parameter_count()) {
    return InvalidArgument("the signature has {} values, and its parameters call for {}",
                           parameters.size(), parameter_count());
  }
  constexpr float kMaxValue = 1e12F;
  // The limit is far above any fitted value, and low enough that no divergence overflows.
  const auto in_range = [](float value) { return std::abs(value) < kMaxValue; };
  if (!std::ranges::all_of(parameters, in_range)) {
    return InvalidArgument("the signature has a value that is not a number below 1e12");
  }
  Signature row(row_size());
  std::ranges::copy(parameters, row.begin());
  WEFT_RETURN_IF_ERROR(Derive(row.data()));
  if (!std::ranges::all_of(row, in_range)) {
    return InvalidArgument("the signature is degenerate: it has almost no spread");
  }
  return row;
}

}  // namespace weft
