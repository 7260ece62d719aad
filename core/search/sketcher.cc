#include "core/search/sketcher.h"

#include <algorithm>
#include <cmath>

#include <numbers>
#include <utility>

#include <Eigen/Eigenvalues>
#include <Eigen/QR>

#include "core/models/barycentre.h"
#include "core/random.h"
#include "core/signature/gaussian_space.h"
#include "core/signature/surrogate.h"

namespace weft {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using Rows = std::span<const float* const>;

constexpr int kMostCoordinates = 80, kCentreSample = 192;
// A divergence is computed from precisions that were rounded to floats. With this as the unit
// roundoff times a covariance's condition, its root is off by at most kRounding (2 + 4 root).
constexpr double kRounding = 5e-4;

// A matrix W that takes the Karcher mean of `matrices` to the identity, as W M W'.
MatrixXd Whitener(const std::vector<MatrixXd>& matrices) {
  MatrixXd whitener = MatrixXd::Identity(matrices[0].rows(), matrices[0].rows());
  for (int step = 0; step < 3; ++step) {
    MatrixXd mean_log = MatrixXd::Zero(whitener.rows(), whitener.rows());
    for (const MatrixXd& matrix : matrices) {
      mean_log += MatrixFunction(whitener * matrix * whitener.transpose(),
                                 [](double x) { return std::log(std::max(x, 1e-12)); });
    }
    whitener = MatrixFunction(mean_log / static_cast<double>(matrices.size()),
                              [](double x) { return std::exp(-x / 2); }) *
               whitener;
  }
  return whitener;
}

Surrogate SurrogateOf(const ModelSpace& space, const float* row) {
  Surrogate surrogate;
  space.AddSurrogate(row, surrogate);
  return surrogate;
}

// Rounding each entry of a precision P by a share u moves the divergence by about u |S|_2 |P|_F
// times its own size, where S is the covariance. That holds as well with both scaled to a unit
// diagonal of S, since each entry is rounded relative to itself.
double ConditionNumber(const MatrixXd& covariance, double limit) {
  const CovarianceRoots roots = CovarianceRoots::Of(covariance).value();
  // This bound is quicker, but is d^1.5 even for the identity of d dimensions.
  const double rough = covariance.norm() * roots.whiten.squaredNorm();
  if (rough <= limit) return rough;
  const VectorXd deviations = covariance.diagonal().cwiseSqrt();
  const MatrixXd scale = deviations * deviations.transpose();
  const MatrixXd correlation = covariance.cwiseQuotient(scale);
  // Neither the Frobenius norm nor the largest column sum is below the spectral norm.
  return std::min(correlation.norm(), correlation.cwiseAbs().colwise().sum().maxCoeff()) *
         roots.Precision().cwiseProduct(scale).norm();
}

bool IsWellConditioned(const Surrogate& surrogate) {
  constexpr double kFloatRoundoff = 0x1p-24;
  double weight = 1;
  for (const Surrogate::Part& part : surrogate.parts) weight += part.weight;
  const double limit = kRounding / (kFloatRoundoff * std::sqrt(weight));
  return std::ranges::all_of(surrogate.parts, [&](const Surrogate::Part& part) {
    return ConditionNumber(part.gaussian.covariance, limit) <= limit;
  });
}

}  // namespace

// A surrogate becomes one long vector: its coordinates, and the logarithms of its Gaussians. The
// sketch is `axes` times that vector less `centre`.
struct Sketcher::Basis {
  std::optional<VectorXd> PointOf(Surrogate surrogate) const {
    std::vector<double>& values = surrogate.coordinates;
    for (std::size_t p = 0; p < surrogate.parts.size(); ++p) {
      const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(
          whiteners[p] * Embedded(surrogate.parts[p].gaussian, origins[p]) *
          whiteners[p].transpose());
      const VectorXd& spectrum = solver.eigenvalues();
      if (!(spectrum.minCoeff() > 1e-10 * spectrum.maxCoeff())) return std::nullopt;
      const MatrixXd log = solver.eigenvectors() * spectrum.array().log().matrix().asDiagonal() *
                           solver.eigenvectors().transpose();
      const double scale = std::sqrt(surrogate.parts[p].weight);
      for (Eigen::Index j = 0; j < log.cols(); ++j) {
        values.push_back(scale * log(j, j) / std::numbers::sqrt2);
        for (Eigen::Index i = 0; i < j; ++i) values.push_back(scale * log(i, j));
      }
    }
    return VectorXd::Map(values.data(), std::ssize(values));
  }

  // Logarithms are flattest around the middle of the data.
  void FitCentres(std::span<const Surrogate> surrogates) {
    for (std::size_t p = 0; p < surrogates[0].parts.size(); ++p) {
      VectorXd origin = VectorXd::Zero(surrogates[0].parts[p].gaussian.dimension());
      for (const Surrogate& surrogate : surrogates)
        origin += surrogate.parts[p].gaussian.mean / static_cast<double>(surrogates.size());
      std::vector<MatrixXd> matrices(surrogates.size());
      std::ranges::transform(surrogates, matrices.begin(), [&](const Surrogate& surrogate) {
        return Embedded(surrogate.parts[p].gaussian, origin);
      });
      origins.emplace_back(origin);
      whiteners.push_back(Whitener(matrices));
    }
  }

  void FitAxes(std::span<const Surrogate> surrogates) {
    auto size = static_cast<int>(surrogates[0].coordinates.size());
    for (const MatrixXd& whitener : whiteners)
      size += TriangleSize(static_cast<int>(whitener.rows()));
    MatrixXd points(size, std::ssize(surrogates));
    for (Eigen::Index i = 0; i < points.cols(); ++i)
      points.col(i) = PointOf(surrogates[i]).value_or(VectorXd::Zero(size));
    centre = points.rowwise().mean();
    points.colwise() -= centre.col(0);
    // Subspace iteration, since some families' vectors have thousands of entries.
    Random random(0);
    const int count = std::min(size, kMostCoordinates - 1);
    MatrixXd span =
        MatrixXd::NullaryExpr(size, std::min(size, count + 32), [&] { return random.Normal(); });
    for (int step = 0; step < 3; ++step) {
      span = MatrixXd(points * (points.transpose() * span)).householderQr().householderQ() *
             MatrixXd::Identity(size, span.cols());
    }
    const MatrixXd within = span.transpose() * points;
    const Eigen::SelfAdjointEigenSolver<MatrixXd> solver(within * within.transpose() /
                                                         static_cast<double>(points.cols()));
    axes = (span * solver.eigenvectors().rowwise().reverse().leftCols(count)).transpose();
    spread(0) = std::sqrt(std::max(solver.eigenvalues().maxCoeff(), 1e-6));
  }

  MatrixXd axes, centre, spread{1, 1};
  std::vector<MatrixXd> origins, whiteners;  // One a Gaussian.
};

Sketcher::Sketcher(const ModelSpace& space, std::unique_ptr<const Basis> basis)
    : space_(space), bounds_(space.surrogates_are_exact()), basis_(std::move(basis)) {}

Sketcher::~Sketcher() = default;

std::shared_ptr<const Sketcher> Sketcher::Fit(const ModelSpace& space, Rows sample) {
  auto basis = std::make_unique<Basis>();
  std::vector<Surrogate> surrogates(sample.size());
  std::ranges::transform(sample, surrogates.begin(),
                         [&](const float* row) { return SurrogateOf(space, row); });
  basis->FitCentres(
      std::span(surrogates).first(std::min<std::size_t>(sample.size(), kCentreSample)));
  basis->FitAxes(surrogates);
  return std::shared_ptr<const Sketcher>(new Sketcher(space, std::move(basis)));
}

// Each matrix is its numbers of rows and of columns, and then its entries, all as doubles.
std::string Sketcher::ToBytes() const {
  std::vector<double> values;
  const auto add = [&](const MatrixXd& matrix) {
    values.insert(values.end(),
                  {static_cast<double>(matrix.rows()), static_cast<double>(matrix.cols())});
    values.insert(values.end(), matrix.data(), matrix.data() + matrix.size());
  };
  for (const MatrixXd* matrix : {&basis_->axes, &basis_->centre, &basis_->spread}) add(*matrix);
  for (std::size_t p = 0; p < basis_->origins.size(); ++p) {
    add(basis_->origins[p]);
    add(basis_->whiteners[p]);
  }
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)};
}

std::shared_ptr<const Sketcher> Sketcher::FromBytes(const ModelSpace& space,
                                                    std::string_view bytes) {
  std::vector<double> values(bytes.size() / sizeof(double));
  std::copy_n(bytes.begin(), values.size() * sizeof(double),
              reinterpret_cast<char*>(values.data()));
  std::vector<MatrixXd> matrices;
  for (std::span<const double> rest = values; !rest.empty();
       rest = rest.subspan(2 + matrices.back().size())) {
    if (!(rest.size() >= 2 && rest[0] >= 1 && rest[1] >= 1 &&
          rest[0] * rest[1] <= static_cast<double>(rest.size() - 2)))
      return nullptr;
    matrices.emplace_back(
        MatrixXd::Map(&rest[2], static_cast<int>(rest[0]), static_cast<int>(rest[1])));
  }
  if (matrices.size() < 3 || matrices.size() % 2 == 0) return nullptr;
  auto basis = std::make_unique<Basis>(
      Basis{.axes = matrices[0], .centre = matrices[1], .spread = matrices[2]});
  for (std::size_t m = 3; m < matrices.size(); ++m)
    (m % 2 == 1 ? basis->origins : basis->whiteners).push_back(matrices[m]);
  return std::shared_ptr<const Sketcher>(new Sketcher(space, std::move(basis)));
}

int Sketcher::size() const { return simd::Padded(static_cast<int>(basis_->axes.rows()) + 1); }
double Sketcher::spread() const { return basis_->spread(0); }

double Sketcher::Reach(double divergence) {
  return (std::sqrt(divergence) + (3 * kRounding)) / (1 - (5 * kRounding));
}

std::optional<Sketch> Sketcher::Of(const float* row) const {
  Surrogate surrogate = SurrogateOf(space_, row);
  if (bounds_ && !IsWellConditioned(surrogate)) return std::nullopt;
  std::optional<VectorXd> point = basis_->PointOf(std::move(surrogate));
  if (!point) return std::nullopt;
  *point -= basis_->centre;
  const VectorXd along = basis_->axes * *point;
  Sketch sketch(size());
  Eigen::VectorXf::Map(sketch.data(), along.size()) = along.cast<float>();
  sketch.back() =
      static_cast<float>(std::sqrt(std::max(point->squaredNorm() - along.squaredNorm(), 0.0)));
  return sketch;
}

}  // namespace weft
