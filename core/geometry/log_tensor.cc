#include "core/geometry/log_tensor.h"

#include <cmath>
#include <numbers>

namespace weft {
namespace {

std::complex<double> Direction(std::complex<double> z) { return std::polar(1.0, std::arg(z)); }

}  // namespace

LogTensor LogTensor::Of(const Eigen::Matrix2d& tensor) {
  const std::complex<double> deviator((tensor(0, 0) - tensor(1, 1)) / 2, tensor(0, 1));
  const double middle = tensor.trace() / 2;
  return FromAxes(middle + std::abs(deviator), middle - std::abs(deviator), std::arg(deviator) / 2);
}

LogTensor LogTensor::FromAxes(double major, double minor, double angle) {
  return {.t = std::log(major * minor) / 2,
          .z = std::log(major / minor) / 2 * std::polar(1.0, 2 * angle)};
}

Eigen::Matrix2d LogTensor::Exp() const {
  const double middle = std::exp(t) * std::cosh(std::abs(z));
  const std::complex<double> deviator = std::exp(t) * std::sinh(std::abs(z)) * Direction(z);
  return Eigen::Matrix2d{{middle + deviator.real(), deviator.imag()},
                         {deviator.imag(), middle - deviator.real()}};
}

double LogEuclideanDistance(const LogTensor& a, const LogTensor& b) {
  return std::sqrt(2 * (((a.t - b.t) * (a.t - b.t)) + std::norm(a.z - b.z)));
}

double HyperbolicDistance(std::complex<double> a, std::complex<double> b) {
  // This is the law of cosines in half angles, which does not cancel for points that are close.
  const double r = std::sqrt(std::norm(a)), s = std::sqrt(std::norm(b));
  if (r == 0 || s == 0) return r + s;
  const double radial = std::sinh(std::abs(r - s) / 2);
  return 2 * std::asinh(std::sqrt((radial * radial) + (std::sinh(r) * std::sinh(s) *
                                                       std::norm((a / r) - (b / s)) / 4)));
}

double AffineInvariantDistance(const LogTensor& a, const LogTensor& b) {
  return std::numbers::sqrt2 * std::hypot(a.t - b.t, HyperbolicDistance(a.z, b.z));
}

LogTensor Move(const LogTensor& centre, const LogTensor& step) {
  // The move is a Lorentz boost of the hyperboloid along the centre's direction.
  const std::complex<double> axis = Direction(centre.z);
  const double r = std::abs(centre.z), h = std::abs(step.z);
  const std::complex<double> local = std::sinh(h) * Direction(step.z) * std::conj(axis);
  const std::complex<double> moved((local.real() * std::cosh(r)) + (std::cosh(h) * std::sinh(r)),
                                   local.imag());
  return {.t = centre.t + step.t, .z = std::asinh(std::abs(moved)) * Direction(moved) * axis};
}

Eigen::MatrixXd LeVectorMap(double angle, int tensors) {
  const double c = std::cos(2 * angle), s = std::sin(2 * angle), root = std::numbers::sqrt2;
  Eigen::MatrixXd map = Eigen::MatrixXd::Zero(3 * tensors, 3 * tensors);
  for (int at = 0; at < 3 * tensors; at += 3) {
    map.block<3, 3>(at, at) = Eigen::Matrix3d{{1, c, -s}, {0, root * s, root * c}, {1, -c, s}};
  }
  return map;
}

Eigen::MatrixXd LeTurn(double angle, int tensors) {
  // LeVectorMap is sqrt(2) times an orthogonal matrix.
  return LeVectorMap(angle, tensors) * LeVectorMap(0, tensors).transpose() / 2;
}

}  // namespace weft
