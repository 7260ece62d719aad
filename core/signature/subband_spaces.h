// The spaces that models of wavelet subbands live in.
#pragma once

#include <memory>
#include <vector>

#include "core/models/elliptical.h"
#include "core/models/generalised_gamma.h"
#include "core/signature/model_space.h"

namespace weft {

// The parameters are the log of the scale, and the shape.
class MarginalSpace : public ModelSpace {
 public:
  MarginalSpace(Marginal marginal, double weight) : marginal_(marginal), weight_(weight) {}

  static std::vector<float> Pack(const GeneralisedGamma& model) {
    return {static_cast<float>(model.log_scale()), static_cast<float>(model.shape())};
  }

  std::size_t parameter_count() const override { return 2; }
  std::size_t row_size() const override;
  absl::Status Derive(float* row) const override;
  double Divergence(const float* a, const float* b) const override;
  bool has_surrogates() const override { return true; }
  void AddSurrogate(const float* row, Surrogate& surrogate) const override;
  bool has_barycentres() const override { return true; }
  absl::StatusOr<Signature> Barycentre(std::span<const float* const> rows,
                                       Side side) const override;

 private:
  Marginal marginal_;
  double weight_;
};

// The squared length of the straight line between two models in the logarithms of their scatter and
// of their spread, under the Fisher metric of a typical shape. The parameters are the first,
// packed, and then the second.
class EllipticalSpace : public ModelSpace {
 public:
  EllipticalSpace(Profile profile, int dimension);

  std::vector<float> Pack(const Elliptical& model) const;

  Measure measure() const override { return Measure::kGeodesic; }
  std::size_t parameter_count() const override { return TriangleSize(dimension_) + 1; }
  std::size_t row_size() const override { return parameter_count(); }
  absl::Status Derive(float* /*row*/) const override { return absl::OkStatus(); }
  double Divergence(const float* a, const float* b) const override;
  bool has_surrogates() const override { return true; }
  void AddSurrogate(const float* row, Surrogate& surrogate) const override;
  bool has_barycentres() const override { return true; }
  absl::StatusOr<Signature> Barycentre(std::span<const float* const> rows,
                                       Side side) const override;

 private:
  int dimension_;
  double curvature_;
};

// Independent parts, whose parameters follow one another. Their divergences add up; geodesic ones
// must be squared, and the result is the root of their sum.
class ProductSpace : public ModelSpace {
 public:
  explicit ProductSpace(std::vector<std::shared_ptr<const ModelSpace>> parts);

  Measure measure() const override { return parts_.front()->measure(); }
  std::size_t parameter_count() const override { return starts_.front(); }
  std::size_t row_size() const override { return starts_.back(); }
  absl::Status Derive(float* row) const override;
  double Divergence(const float* a, const float* b) const override;
  std::vector<GaussianTerm> GaussianTerms() const override;
  bool has_surrogates() const override { return parts_.front()->has_surrogates(); }
  void AddSurrogate(const float* row, Surrogate& surrogate) const override;
  bool has_barycentres() const override { return parts_.front()->has_barycentres(); }
  absl::StatusOr<Signature> Barycentre(std::span<const float* const> rows,
                                       Side side) const override;

 private:
  std::vector<std::shared_ptr<const ModelSpace>> parts_;
  std::vector<std::size_t> starts_;  // Of each part's own row, and then the end.
};

}  // namespace weft
