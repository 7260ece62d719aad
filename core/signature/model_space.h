// Fitted models as rows of floats, and the measure between them.
// Search, classification, evaluation and storage see no more of a signature than this.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/status.h"
#include "core/models/side.h"
#include "core/simd/planes.h"

namespace weft {

// A fitted model, ready to compare: its parameters, then whatever its space derives from them.
using Signature = std::vector<float>;

enum class Measure : std::uint8_t { kJeffrey, kGeodesic };

struct Surrogate;

// A Gaussian within a row, whose Jeffrey divergence counts with some weight.
struct GaussianTerm {
  int dimension = 0;
  double weight = 1;
  std::size_t mean_at = 0;
  std::size_t covariance_at = 0;  // Of its upper triangle.
};

// Immutable, and safe to share between threads. A `const float*` is a row of `row_size()` floats.
class ModelSpace {
 public:
  virtual ~ModelSpace() = default;

  virtual Measure measure() const { return Measure::kJeffrey; }

  // The floats at the start of a row that are stored and sent.
  virtual std::size_t parameter_count() const = 0;
  virtual std::size_t row_size() const = 0;

  // Fills the rest of `row` from its parameters, which are finite. Fails if they are not a model.
  virtual absl::Status Derive(float* row) const = 0;

  // Finite, never negative, symmetric to the bit, and 0 between equal rows.
  virtual double Divergence(const float* a, const float* b) const = 0;

  // Optional: for each of `rows`, a number that is quick to find and never above its divergence
  // from `query`. The closer it is, the fewer divergences a search needs.
  virtual void LowerBounds(const float* query, std::span<const float* const> rows,
                           float* out) const;

  // Optional: the divergences between all of `rows`, near enough to build a graph on. They are most
  // accurate around the first.
  virtual simd::Planes Table(std::span<const float* const> rows) const;

  // Optional: likewise from each of `queries`, a row each, to each of `rows`.
  virtual simd::Planes CrossTable(std::span<const float* const> queries,
                                  std::span<const float* const> rows) const;

  // Optional: the terms that the divergence is the sum of, if they are all Gaussian.
  virtual std::vector<GaussianTerm> GaussianTerms() const { return {}; }

  // Optional: adds to `surrogate`, the same parts for every row. A space without one is scanned.
  virtual bool has_surrogates() const { return false; }
  virtual void AddSurrogate(const float* /*row*/, Surrogate& /*surrogate*/) const {}

  // Optional: the model at the centre of `rows`, of which there is at least one. A geodesic measure
  // has one centre for every side. FAILED_PRECONDITION if this space has none.
  virtual bool has_barycentres() const { return false; }
  virtual absl::StatusOr<Signature> Barycentre(std::span<const float* const> rows, Side side) const;

  // Checks parameters from anywhere, and makes a row of them.
  absl::StatusOr<Signature> FromParameters(std::span<const float> parameters) const;

  std::span<const float> ParametersOf(const float* row) const { return {row, parameter_count()}; }
};

}  // namespace weft
