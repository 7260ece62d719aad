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

// Says whether a space's divergence is a Jeffrey divergence, which grows as the square of a
// distance, or a geodesic distance.
enum class Measure : std::uint8_t { kJeffrey, kGeodesic };

struct Surrogate;

// Locates a Gaussian within a row, and gives the weight of its Jeffrey divergence.
struct GaussianTerm {
  int dimension = 0;
  double weight = 1;
  std::size_t mean_at = 0;
  std::size_t covariance_at = 0;  // The covariance is stored as its upper triangle.
};

// Compares the models of one signature family. It is immutable, and safe to share between threads.
// Each `const float*` is a row of `row_size()` floats.
class ModelSpace {
 public:
  virtual ~ModelSpace() = default;

  virtual Measure measure() const { return Measure::kJeffrey; }

  // Returns the number of floats at the start of a row that are stored and sent.
  virtual std::size_t parameter_count() const = 0;
  virtual std::size_t row_size() const = 0;

  // Fills the rest of `row` from its parameters, which are finite. Fails if they are not a model.
  virtual absl::Status Derive(float* row) const = 0;

  // The result is finite, never negative, symmetric to the bit, and 0 between equal rows.
  virtual double Divergence(const float* a, const float* b) const = 0;

  // Writes, for each of `rows`, a number that is quick to find and never above its divergence from
  // `query`. The closer it is, the fewer divergences a search needs. The default writes 0.
  virtual void LowerBounds(const float* query, std::span<const float* const> rows,
                           float* out) const;

  // Returns the divergences between all of `rows`. An override may approximate them, nearly enough
  // to build a graph on, and most accurately around the first row.
  virtual simd::Planes Table(std::span<const float* const> rows) const;

  // Like Table, but with a row for each of `queries` and a column for each of `rows`.
  virtual simd::Planes CrossTable(std::span<const float* const> queries,
                                  std::span<const float* const> rows) const;

  // Returns the terms that the divergence is the sum of, if they are all Gaussian, and otherwise
  // none.
  virtual std::vector<GaussianTerm> GaussianTerms() const { return {}; }

  // A space with surrogates can be indexed, and one without them is scanned. AddSurrogate appends
  // the model's to `surrogate`, with the same parts for every row.
  virtual bool has_surrogates() const { return false; }
  virtual void AddSurrogate(const float* /*row*/, Surrogate& /*surrogate*/) const {}
  // Whether a surrogate has the very divergence of its model, as that of Gaussians or of a plain
  // vector does. Sketches then bound the divergence, and an indexed search is exact.
  virtual bool surrogates_are_exact() const { return !GaussianTerms().empty(); }

  // Barycentre returns the model at the centre of `rows`, of which there must be at least one. A
  // geodesic measure has the same centre for every side. It returns FAILED_PRECONDITION if the
  // space has no barycentres.
  virtual bool has_barycentres() const { return false; }
  virtual absl::StatusOr<Signature> Barycentre(std::span<const float* const> rows, Side side) const;

  // Checks parameters, which may come from an untrusted source, and makes a row of them.
  absl::StatusOr<Signature> FromParameters(std::span<const float> parameters) const;

  std::span<const float> ParametersOf(const float* row) const { return {row, parameter_count()}; }
};

}  // namespace weft
