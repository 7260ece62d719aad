#include "core/signature/gaussian_space.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/models/barycentre.h"
#include "core/signature/surrogate.h"
#include "core/simd/products.h"

namespace weft {
namespace {

// Two norms end a row, in the floats that the kernels leave unused. They bound rounding errors.
enum Norm : std::uint8_t { kPrecisionNorm, kMomentNorm };

}  // namespace

Gaussian GaussianOf(const GaussianTerm& term, const float* row) {
  return {.mean = Eigen::VectorXf::Map(row + term.mean_at, term.dimension).cast<double>(),
          .covariance = UnpackSymmetric(row + term.covariance_at, term.dimension)};
}

Eigen::MatrixXd Embedded(const Gaussian& gaussian, const Eigen::VectorXd& origin) {
  Eigen::VectorXd lifted(origin.size() + 1);
  lifted << gaussian.mean - origin, 1;
  Eigen::MatrixXd matrix = lifted * lifted.transpose();
  matrix.topLeftCorner(origin.size(), origin.size()) += gaussian.covariance;
  return matrix;
}

GaussianSpace::GaussianSpace(const std::vector<GaussianBlock>& blocks) {
  for (const GaussianBlock& block : blocks) {
    terms_.push_back({.dimension = block.dimension,
                      .weight = block.weight,
                      .mean_at = static_cast<std::size_t>(layout_.means),
                      .covariance_at = static_cast<std::size_t>(layout_.triangles)});
    layout_.dimensions.push_back(block.dimension);
    layout_.means += block.dimension;
    layout_.triangles += TriangleSize(block.dimension);
  }
  for (GaussianTerm& term : terms_) term.covariance_at += layout_.means;
}

std::size_t GaussianSpace::row_size() const { return norms_at() + simd::kMaxLanes; }

std::vector<float> GaussianSpace::Pack(std::span<const Gaussian> gaussians) const {
  std::vector<float> parameters(parameter_count());
  float* mean = parameters.data();
  float* covariance = mean + layout_.means;
  for (const Gaussian& gaussian : gaussians) {
    for (const double value : gaussian.mean) *mean++ = static_cast<float>(value);
    covariance = PackSymmetric(gaussian.covariance, covariance);
  }
  return parameters;
}

std::vector<Gaussian> GaussianSpace::Unpack(const float* row) const {
  std::vector<Gaussian> gaussians(terms_.size());
  std::ranges::transform(terms_, gaussians.begin(),
                         [row](const GaussianTerm& term) { return GaussianOf(term, row); });
  return gaussians;
}

absl::Status GaussianSpace::Derive(float* row) const {
  float* const precisions = row + parameter_count();
  float* out = precisions;
  auto block = terms_.begin();
  for (const Gaussian& gaussian : Unpack(row)) {
    const auto roots = CovarianceRoots::Of(gaussian.covariance);
    if (!roots) return InvalidArgument("a covariance in the signature is not positive definite");
    Eigen::MatrixXd scaled = (block++)->weight * roots->Precision();
    scaled.diagonal() /= 2;
    out = PackSymmetric(scaled, out);
  }
  // |S1 - S2| + |d d'| is at most the sum of both rows' moment norms, as |d|^2 <= 2|m1|^2 +
  // 2|m2|^2.
  out[kPrecisionNorm] = Eigen::VectorXf::Map(precisions, layout_.triangles).norm();
  out[kMomentNorm] = Eigen::VectorXf::Map(row + layout_.means, layout_.triangles).norm() +
                     (2 * Eigen::VectorXf::Map(row, layout_.means).squaredNorm());
  return absl::OkStatus();
}

double GaussianSpace::Divergence(const float* a, const float* b) const {
  return std::max(simd::JeffreyExact(layout_, a, b), 0.0);
}

absl::StatusOr<Signature> GaussianSpace::Barycentre(std::span<const float* const> rows,
                                                    Side side) const {
  std::vector<std::vector<Gaussian>> by_block(terms_.size());
  for (const float* row : rows) {
    auto block = by_block.begin();
    for (Gaussian& gaussian : Unpack(row)) (block++)->push_back(std::move(gaussian));
  }
  std::vector<Gaussian> centres(by_block.size());
  std::ranges::transform(by_block, centres.begin(),
                         [side](const auto& models) { return weft::Barycentre(models, side); });
  return FromParameters(Pack(centres));
}

// With m a mean less the origin's, S a covariance and L a precision, the moments are S + m m', m
// and 1, and the naturals L, -2 L m and m' L m less the dimension. With L scaled as it is stored, J
// is the sum of their two products.
void GaussianSpace::Lift(const float* row, const float* origin, float* moments,
                         float* naturals) const {
  float* const mean = moments + layout_.triangles;
  float* const pull = naturals + layout_.triangles;
  const float* const covariance = row + layout_.means;
  const float* const precision = row + parameter_count();
  for (int i = 0; i < layout_.means; ++i) mean[i] = row[i] - origin[i];
  std::fill_n(pull, layout_.means, 0.0F);
  std::copy_n(precision, layout_.triangles, naturals);
  float constant = 0;
  int at = 0, i = 0;
  for (const GaussianTerm& term : terms_) {
    constant -= static_cast<float>(term.weight * term.dimension / 2);
    for (int length = term.dimension; length > 0; at += length--, ++i) {
      const auto rest = Eigen::VectorXf::Map(mean + i, length);
      const auto weights = Eigen::VectorXf::Map(precision + at, length);
      Eigen::VectorXf::Map(moments + at, length) =
          Eigen::VectorXf::Map(covariance + at, length) + (mean[i] * rest);
      Eigen::VectorXf::Map(pull + i, length) -= mean[i] * weights;
      const float along = weights.dot(rest);
      pull[i] -= along;
      constant += mean[i] * along;
    }
  }
  mean[layout_.means] = 1;
  pull[layout_.means] = constant;
}

struct GaussianSpace::Lifted {
  // Returns one of the two products whose sum is each divergence from these rows to those of
  // `other`.
  simd::Planes Times(const Lifted& other) const {
    simd::Planes products = simd::Planes::Uninitialised(moments.rows(), other.naturals.columns());
    simd::MatrixProduct(moments, other.naturals, products);
    return products;
  }

  // A model is a row of `moments` and a column of `naturals`.
  simd::Planes moments, naturals;
};

GaussianSpace::Lifted GaussianSpace::LiftAll(std::span<const float* const> rows,
                                             const float* origin) const {
  const int size = static_cast<int>(rows.size()), width = static_cast<int>(parameter_count()) + 1;
  const int padded = (size + simd::kProductRows - 1) / simd::kProductRows * simd::kProductRows;
  Lifted lifted{.moments = simd::Planes(padded, width), .naturals = simd::Planes(width, size)};
  std::vector<float> column(width);
  for (int i = 0; i < size; ++i) {
    Lift(rows[i], origin, lifted.moments[i], column.data());
    for (int k = 0; k < width; ++k) lifted.naturals[k][i] = column[k];
  }
  return lifted;
}

simd::Planes GaussianSpace::CrossTable(std::span<const float* const> queries,
                                       std::span<const float* const> rows) const {
  // Rounding grows with the distance from the origin.
  Eigen::VectorXf origin = Eigen::VectorXf::Zero(layout_.means);
  for (const float* query : queries)
    origin += Eigen::VectorXf::Map(query, layout_.means) / static_cast<float>(queries.size());
  const Lifted from = LiftAll(queries, origin.data()), to = LiftAll(rows, origin.data());
  simd::Planes table = from.Times(to);
  const simd::Planes back = to.Times(from);
  for (int q = 0; q < back.columns(); ++q) {
    for (int i = 0; i < table.columns(); ++i)
      table[q][i] = std::max(table[q][i] + back[i][q], 0.0F);
  }
  return table;
}

simd::Planes GaussianSpace::Table(std::span<const float* const> rows) const {
  const int size = static_cast<int>(rows.size());
  const Lifted lifted = LiftAll(rows, rows[0]);
  simd::Planes table = lifted.Times(lifted);
  for (int i = 0; i < size; ++i) {
    for (int j = 0; j < i; ++j)
      table[i][j] = table[j][i] = std::max(table[i][j] + table[j][i], 0.0F);
    table[i][i] = 0;
  }
  return table;
}

void GaussianSpace::AddSurrogate(const float* row, Surrogate& surrogate) const {
  for (const GaussianTerm& term : terms_)
    surrogate.parts.push_back({.gaussian = GaussianOf(term, row), .weight = term.weight});
}

void GaussianSpace::LowerBounds(const float* query, std::span<const float* const> rows,
                                float* out) const {
  simd::JeffreyScan(layout_, query, rows, out);
  // A float sum is off by at most its longest chain of roundings, times the unit roundoff, times
  // the sum of its terms' sizes, which Cauchy-Schwarz bounds by the norms.
  const int chain = (layout_.triangles / simd::ScanLanes(layout_)) + (2 * layout_.means) + 10;
  const float rounding = static_cast<float>(chain) * std::numeric_limits<float>::epsilon() / 2;
  const float* own = query + norms_at();
  for (const float* row : rows) {
    const float* other = row + norms_at();
    *out++ -= rounding * (own[kPrecisionNorm] + other[kPrecisionNorm]) *
              (own[kMomentNorm] + other[kMomentNorm]);
  }
}

}  // namespace weft
