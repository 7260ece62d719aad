// 2 x 2 symmetric positive-definite matrices, held as their logarithms.
//
// They form a line (t, half the log of the determinant) times a hyperbolic plane, in which
// z = re + i im gives the polar coordinates of a point.
#pragma once

#include <complex>

#include <Eigen/Core>

namespace weft {

// log T = [[t + Re z, Im z], [Im z, t - Re z]].
struct LogTensor {
  static LogTensor Of(const Eigen::Matrix2d& tensor);
  // The major axis lies `angle` from x towards y.
  static LogTensor FromAxes(double major, double minor, double angle);

  Eigen::Matrix2d Exp() const;
  double orientation() const { return std::arg(z) / 2; }
  // (major - minor) / (major + minor).
  double coherence() const { return std::tanh(std::abs(z)); }
  LogTensor Turned(double angle) const { return {.t = t, .z = z * std::polar(1.0, 2 * angle)}; }

  double t = 0;
  std::complex<double> z;
};

double LogEuclideanDistance(const LogTensor& a, const LogTensor& b);
double AffineInvariantDistance(const LogTensor& a, const LogTensor& b);
double HyperbolicDistance(std::complex<double> a, std::complex<double> b);

// C^(1/2) exp(step) C^(1/2), with C the centre: the end of the affine-invariant geodesic that
// leaves it along `step`.
LogTensor Move(const LogTensor& centre, const LogTensor& step);

// Takes (t, re, im) to the log-Euclidean vector (xx, sqrt(2) xy, yy) of the tensor turned by
// `angle`. A vector of several tensors is mapped one tensor at a time.
Eigen::MatrixXd LeVectorMap(double angle, int tensors);

// Turns log-Euclidean vectors by `angle`.
Eigen::MatrixXd LeTurn(double angle, int tensors);

}  // namespace weft
