#include "core/models/riemannian_gaussian.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

namespace weft {
namespace {

using std::numbers::inv_sqrtpi;

std::array<float, 4> PointOf(const LogTensor& tensor) {
  const double angle = std::arg(tensor.z);
  return {static_cast<float>(tensor.t), static_cast<float>(std::exp(std::abs(tensor.z))),
          static_cast<float>(std::cos(angle)), static_cast<float>(std::sin(angle))};
}

// Returns Newton's step towards the Karcher mean, from the moments of the tangent vectors. Across a
// geodesic of length h, half the squared distance curves by h coth h, and along it by 1.
LogTensor NewtonStep(const Moments& tangents) {
  // This avoids 0 / 0 when all samples lie at the centre.
  constexpr double kMinSquaredLength = 1e-6;
  const Eigen::Vector2d pull = tangents.mean.tail<2>();
  const Eigen::Matrix2d second =
      tangents.covariance.bottomRightCorner<2, 2>() + pull * pull.transpose();
  const double h = std::sqrt(std::max(second.trace(), kMinSquaredLength)),
               bend = ((h / std::tanh(h)) - 1) / (h * h);
  const double xx = 1 + (bend * second(1, 1)), yy = 1 + (bend * second(0, 0)),
               xy = -bend * second(0, 1);
  const std::complex<double> step((yy * pull[0]) - (xy * pull[1]), (xx * pull[1]) - (xy * pull[0]));
  return {.t = tangents.mean[0], .z = step / ((xx * yy) - (xy * xy))};
}

// Returns the hyperbolic distance from the centre that is exceeded with probability exp(-surprise).
// The density of that distance is proportional to exp(-h^2 / sigma^2) sinh h.
double RadiusAt(double surprise, double sigma) {
  constexpr int kMaxSteps = 50;
  constexpr double kTolerance = 1e-7;
  const double half = sigma / 2;
  double u = std::sqrt(surprise) + half;  // h / sigma
  // The log of the tail is concave, so after one step Newton's method descends to the root.
  for (int step = 0; step < kMaxSteps; ++step) {
    const double tail = std::erfc(u - half) - std::erfc(u + half);
    const double density =
        2 * inv_sqrtpi * (std::exp(-(u - half) * (u - half)) - std::exp(-(u + half) * (u + half)));
    const double change = (std::log(tail / (2 * std::erf(half))) + surprise) * tail / density;
    if (!(std::abs(change) > kTolerance)) break;
    u += change;
  }
  return u * sigma;
}

}  // namespace

double RiemannianGaussian::LogNormaliser(double sigma) {
  // The thesis has (2 pi)^(3/2) for the constant, under another scale of volume. It cancels in
  // every fit and divergence.
  const double constant = 2 * std::numbers::sqrt2 * std::numbers::pi * std::numbers::pi;
  return std::log(constant * sigma * sigma * std::erf(sigma / 2)) + (sigma * sigma / 4);
}

double RiemannianGaussian::MeanSquaredDistance(double sigma) {
  // This is sigma^3 times the derivative of log Z.
  const double squared = sigma * sigma;
  return squared *
         (2 + (squared / 2) + (sigma * inv_sqrtpi * std::exp(-squared / 4) / std::erf(sigma / 2)));
}

double RiemannianGaussian::SigmaFor(double mean_squared_distance) {
  constexpr int kMaxSteps = 30;
  constexpr double kTolerance = 1e-12;
  // In logarithms the curve is nearly straight, with a slope that goes from 2 to 4.
  double sigma = std::sqrt(mean_squared_distance / 3);
  for (int step = 0; step < kMaxSteps; ++step) {
    const double value = MeanSquaredDistance(sigma),
                 ratio = inv_sqrtpi * sigma * std::exp(-sigma * sigma / 4) / std::erf(sigma / 2);
    const double slope =
        2 +
        (sigma * sigma * ((sigma * sigma) + (ratio * (1 - (sigma * sigma / 2) - ratio))) / value);
    const double change = std::log(mean_squared_distance / value) / slope;
    sigma *= std::exp(change);
    if (std::abs(change) < kTolerance) break;
  }
  return std::min(sigma, kMaxSigma);
}

RiemannianGaussian RiemannianGaussian::Fit(const Samples& samples, double ridge) {
  constexpr int kMaxSteps = 100;
  const Eigen::VectorXd mean = MomentsOf(samples.points, samples.weight_row()).mean;
  RiemannianGaussian model{.centre = {.t = mean[0], .z = {mean[1], mean[2]}}};
  model.Refit(PointsOf(samples.points), samples.weight_row(), ridge, kMaxSteps);
  return model;
}

simd::Planes RiemannianGaussian::PointsOf(const simd::Planes& samples) {
  simd::Planes points = simd::Planes::Uninitialised(4, samples.columns());
  simd::ToRiemannianPoints(samples, points);
  return points;
}

std::optional<RiemannianGaussian> RiemannianGaussian::Unpack(const float* parameters,
                                                             int /*dimension*/) {
  // Kernels divide by sigma^2, so a model with almost no spread is refused.
  constexpr double kMinSigma = 1e-4;
  const RiemannianGaussian model{
      .centre = {.t = parameters[0], .z = {parameters[1], parameters[2]}}, .sigma = parameters[3]};
  if (model.sigma < kMinSigma || model.sigma > kMaxSigma ||
      std::abs(model.centre.z) > kMaxAnisotropy)
    return std::nullopt;
  return model;
}

void RiemannianGaussian::Pack(float* parameters) const {
  for (const double value : {centre.t, centre.z.real(), centre.z.imag(), sigma})
    *parameters++ = static_cast<float>(value);
}

double RiemannianGaussian::Refit(const simd::Planes& points, const float* weights, double ridge,
                                 int steps) {
  // At the Karcher mean the tangent vectors average to 0, and this is near enough in floats.
  constexpr double kTolerance = 1e-5;
  simd::Planes vectors = simd::Planes::Uninitialised(3, points.columns());
  Moments tangents;
  for (int step = 0; step < steps; ++step) {
    simd::TangentVectors(PointOf(centre).data(), simd::AllOf(points), vectors);
    tangents = MomentsOf(vectors, weights);
    centre = Move(centre, NewtonStep(tangents));
    if (tangents.mean.norm() < kTolerance) break;
  }
  sigma = SigmaFor((2 * std::max(tangents.covariance.trace(), 0.0)) + (3 * ridge));
  return tangents.weight;
}

void RiemannianGaussian::WriteKernel(double weight, float* kernel) const {
  kernel[0] = static_cast<float>(std::log(weight) - LogNormaliser(sigma));
  kernel[1] = static_cast<float>(1 / (sigma * sigma));
  std::ranges::copy(PointOf(centre), kernel + 2);
}

Eigen::MatrixXd RiemannianGaussian::FromNormals(const Eigen::MatrixXd& normals) const {
  Eigen::MatrixXd samples(3, normals.cols());
  for (Eigen::Index i = 0; i < normals.cols(); ++i) {
    const std::complex<double> plane(normals(1, i), normals(2, i));
    const LogTensor tensor =
        Move(centre, {.t = normals(0, i) * sigma / std::numbers::sqrt2,
                      .z = std::polar(RadiusAt(std::norm(plane) / 2, sigma), std::arg(plane))});
    samples.col(i) << tensor.t, tensor.z.real(), tensor.z.imag();
  }
  return samples;
}

}  // namespace weft
