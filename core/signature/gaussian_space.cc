#include "core/signature/gaussian_space.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "core/models/barycentre.h"

namespace weft {
namespace {

// Two norms end a row, in the floats that the kernels leave unused. They bound rounding errors.
enum Norm : std::uint8_t { kPrecisionNorm, kMomentNorm };

}  // namespace

GaussianSpace::GaussianSpace(std::vector<GaussianBlock> blocks) : blocks_(std::move(blocks)) {
  for (const GaussianBlock& block : blocks_) {
    layout_.dimensions.push_back(block.dimension);
    layout_.means += block.dimension;
    layout_.triangles += TriangleSize(block.dimension);
  }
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
  std::vector<Gaussian> gaussians;
  const float* covariance = row + layout_.means;
  for (const int dimension : layout_.dimensions) {
    gaussians.push_back({.mean = Eigen::VectorXf::Map(row, dimension).cast<double>(),
                         .covariance = UnpackSymmetric(covariance, dimension)});
    row += dimension;
    covariance += TriangleSize(dimension);
  }
  return gaussians;
}

absl::Status GaussianSpace::Derive(float* row) const {
  float* const precisions = row + parameter_count();
  float* out = precisions;
  auto block = blocks_.begin();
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
  std::vector<std::vector<Gaussian>> by_block(blocks_.size());
  for (const float* row : rows) {
    auto block = by_block.begin();
    for (Gaussian& gaussian : Unpack(row)) (block++)->push_back(std::move(gaussian));
  }
  std::vector<Gaussian> centres(by_block.size());
  std::ranges::transform(by_block, centres.begin(),
                         [side](const auto& models) { return weft::Barycentre(models, side); });
  return FromParameters(Pack(centres));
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
