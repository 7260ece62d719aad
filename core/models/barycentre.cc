#include "core/models/barycentre.h"

#include <cmath>

#include <Eigen/Eigenvalues>

namespace weft {
namespace {

Eigen::MatrixXd Inverse(const Eigen::MatrixXd& positive) {
  return CovarianceRoots::Of(positive).value().Precision();
}

}  // namespace

Eigen::MatrixXd MatrixFunction(const Eigen::MatrixXd& symmetric, double (*function)(double)) {
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(symmetric);
  return solver.eigenvectors() * solver.eigenvalues().unaryExpr(function).asDiagonal() *
         solver.eigenvectors().transpose();
}

Gaussian Barycentre(std::span<const Gaussian> models, Side side) {
  // The right centre averages the moments, and the left one the natural parameters.
  const int dimension = models.front().dimension();
  const double share = 1.0 / static_cast<double>(models.size());
  Gaussian right{.mean = Eigen::VectorXd::Zero(dimension),
                 .covariance = Eigen::MatrixXd::Zero(dimension, dimension)};
  Eigen::VectorXd pull = right.mean;
  Eigen::MatrixXd precision = right.covariance;
  for (const Gaussian& model : models) right.mean += share * model.mean;
  for (const Gaussian& model : models) {
    const Eigen::VectorXd gap = model.mean - right.mean;
    const Eigen::MatrixXd own = Inverse(model.covariance);
    right.covariance += share * (model.covariance + gap * gap.transpose());
    precision += share * own;
    pull += share * own * model.mean;
  }
  if (side == Side::kRight) return right;
  Gaussian centre{.covariance = Inverse(precision)};
  centre.mean = centre.covariance * pull;
  if (side == Side::kLeft) return centre;

  // The iteration ends here, or once the mean moves by less than the tolerance.
  constexpr int kMaxSteps = 200;
  constexpr double kTolerance = 1e-7;
  // Given the mean, the best covariance is a geometric mean; given that, the mean is a linear
  // solve.
  const CovarianceRoots left = CovarianceRoots::Of(centre.covariance).value();
  for (int step = 0; step < kMaxSteps; ++step) {
    const Eigen::VectorXd gap = centre.mean - right.mean;
    const Eigen::MatrixXd spread =
        left.whiten * (right.covariance + gap * gap.transpose()) * left.whiten.transpose();
    centre.covariance = left.colour *
                        MatrixFunction(spread, [](double x) { return std::sqrt(x); }) *
                        left.colour.transpose();
    const Eigen::MatrixXd own = Inverse(centre.covariance);
    centre.mean = Inverse(precision + own) * (pull + own * right.mean);
    if ((centre.mean - right.mean - gap).norm() < kTolerance) break;
  }
  return centre;
}

}  // namespace weft
