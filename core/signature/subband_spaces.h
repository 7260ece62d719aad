// The spaces that models of wavelet subbands live in.
#pragma once

#include <memory>
#include <vector>

#include "core/models/elliptical.h"
#include "core/models/generalised_gamma.h"
#include "core/signature/model_space.h"

namespace weft {

// The space of one marginal, under `weight` times the Jeffrey divergence. The parameters are the
// log of the scale, and the shape.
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

// The space of elliptical models. Its divergence is the squared length of the straight line between
// two models in the logarithms of their scatter and of their spread, under the Fisher metric of a
// typical shape. A ProductSpace takes the root. The parameters are the log of the scatter, packed,
// and then the log of the spread.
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

// The space of models with independent parts, whose parameters follow one another. Their
// divergences add up. Geodesic parts must give squared distances, and the result is then the root
// of their sum. All parts must have the same measure.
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
  // Holds where each part's own row starts, and then where the last ends.
  std::vector<std::size_t> starts_;
};

}  // namespace weft
