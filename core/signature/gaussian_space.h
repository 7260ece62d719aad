// Products of independent Gaussians, under a weighted sum of Jeffrey divergences.
#pragma once

#include <span>
#include <vector>

#include "core/models/gaussian.h"
#include "core/signature/model_space.h"
#include "core/simd/jeffrey.h"

namespace weft {

// One factor of the product: its dimension, and the weight of its divergence.
struct GaussianBlock {
  int dimension = 0;
  double weight = 1;
};

// Reads the Gaussian that `term` locates in `row`.
Gaussian GaussianOf(const GaussianTerm& term, const float* row);

// Returns the positive-definite matrix P = [[S + m m', m], [m', 1]], with S the covariance and m
// the mean less `origin`. Then J = tr(P1^-1 P2 + P2^-1 P1) / 2 - size.
Eigen::MatrixXd Embedded(const Gaussian& gaussian, const Eigen::VectorXd& origin);

// The space of such products. The parameters are every block's mean, then every block's covariance
// as its upper triangle.
class GaussianSpace : public ModelSpace {
 public:
  explicit GaussianSpace(const std::vector<GaussianBlock>& blocks);

  // These convert between one Gaussian per block and the parameters of a row.
  std::vector<float> Pack(std::span<const Gaussian> gaussians) const;
  std::vector<Gaussian> Unpack(const float* row) const;

  std::size_t parameter_count() const override { return layout_.means + layout_.triangles; }
  std::size_t row_size() const override;
  absl::Status Derive(float* row) const override;
  double Divergence(const float* a, const float* b) const override;
  void LowerBounds(const float* query, std::span<const float* const> rows,
                   float* out) const override;
  simd::Planes Table(std::span<const float* const> rows) const override;
  simd::Planes CrossTable(std::span<const float* const> queries,
                          std::span<const float* const> rows) const override;
  std::vector<GaussianTerm> GaussianTerms() const override { return terms_; }
  bool has_surrogates() const override { return true; }
  void AddSurrogate(const float* row, Surrogate& surrogate) const override;
  bool has_barycentres() const override { return true; }
  absl::StatusOr<Signature> Barycentre(std::span<const float* const> rows,
                                       Side side) const override;

 private:
  struct Lifted;

  void Lift(const float* row, const float* origin, float* moments, float* naturals) const;
  Lifted LiftAll(std::span<const float* const> rows, const float* origin) const;
  std::size_t norms_at() const { return parameter_count() + layout_.triangles; }

  std::vector<GaussianTerm> terms_;
  simd::GaussianLayout layout_;
};

}  // namespace weft
