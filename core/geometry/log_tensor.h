// 2 x 2 symmetric positive-definite matrices, held as their logarithms.
//
// They form a line (t, half the log of the determinant) times a hyperbolic plane, in which
// z = re + i im gives the polar coordinates of a point.
#pragma once

#include <complex>

#include <Eigen/Core>

namespace weft {

// A tensor T, with log T = [[t + Re z, Im z], [Im z, t - Re z]].
struct LogTensor {
  // Takes the logarithm of `tensor`, which must be positive definite.
  static LogTensor Of(const Eigen::Matrix2d& tensor);
  // Makes the tensor with these eigenvalues, whose major axis lies `angle` radians from x towards
  // y.
  static LogTensor FromAxes(double major, double minor, double angle);

  Eigen::Matrix2d Exp() const;
  // Returns the angle of the major axis, from -pi/2 to pi/2.
  double orientation() const { return std::arg(z) / 2; }
  // Returns (major - minor) / (major + minor), which is 0 for an isotropic tensor.
  double coherence() const { return std::tanh(std::abs(z)); }
  LogTensor Turned(double angle) const { return {.t = t, .z = z * std::polar(1.0, 2 * angle)}; }

  double t = 0;
  std::complex<double> z;
};

// These are the geodesic distances under the two metrics. The first is never the larger.
double LogEuclideanDistance(const LogTensor& a, const LogTensor& b);
double AffineInvariantDistance(const LogTensor& a, const LogTensor& b);
// Returns the distance in the hyperbolic plane between two values of z.
double HyperbolicDistance(std::complex<double> a, std::complex<double> b);

// Returns C^(1/2) exp(step) C^(1/2), with C the centre. That is the end of the affine-invariant
// geodesic that leaves the centre along `step`.
LogTensor Move(const LogTensor& centre, const LogTensor& step);

// Returns the matrix that takes (t, re, im) to the log-Euclidean vector (xx, sqrt(2) xy, yy) of the
// tensor turned by `angle`. A vector of several tensors is mapped one tensor at a time.
Eigen::MatrixXd LeVectorMap(double angle, int tensors);

// Returns the matrix that turns a log-Euclidean vector of `tensors` tensors by `angle`.
Eigen::MatrixXd LeTurn(double angle, int tensors);

}  // namespace weft
