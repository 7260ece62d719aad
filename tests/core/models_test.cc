#include <cmath>
#include <numbers>

#include <Eigen/LU>

#include "core/models/mixture.h"
#include "core/signature/mixture_space.h"
#include "core/signature/rotation_search.h"
#include "core/signature/tensor_spaces.h"
#include "tests/support/fixtures.h"

namespace weft::test {
namespace {

LogTensor TensorAt(const Eigen::MatrixXd& samples, Eigen::Index i) {
  return {.t = samples(0, i), .z = {samples(1, i), samples(2, i)}};
}

LogTensor Congruent(const Eigen::Matrix2d& a, const LogTensor& tensor) {
  return LogTensor::Of(a * tensor.Exp() * a.transpose());
}

TEST(Geometry, AffineInvariantDistanceFollowsItsDefinitionAndIgnoresCongruence) {
  Random random(1);
  const Eigen::MatrixXd points = RandomNormals(3, 100, random);
  for (int i = 1; i < 100; ++i) {
    const LogTensor a = TensorAt(points, i - 1), b = TensorAt(points, i);
    const Eigen::Matrix2d ratio = a.Exp().inverse() * b.Exp(), change{{2, 1}, {-0.3, 0.7}};
    const double root = std::sqrt(std::pow(ratio.trace() / 2, 2) - ratio.determinant());
    const double expected =
        std::hypot(std::log((ratio.trace() / 2) + root), std::log((ratio.trace() / 2) - root));
    EXPECT_NEAR(AffineInvariantDistance(a, b), expected, 1e-8);
    EXPECT_NEAR(AffineInvariantDistance(Congruent(change, a), Congruent(change, b)), expected,
                1e-8);
    EXPECT_LE(LogEuclideanDistance(a, b), expected + 1e-12);
    EXPECT_NEAR(AffineInvariantDistance(a, Move(a, b)), LogEuclideanDistance({}, b), 1e-8);
  }
}

TEST(Geometry, TheKarcherMeanCommutesWithCongruence) {
  Random random(2);
  Eigen::MatrixXd points = 1.5 * RandomNormals(3, 500, random);
  const Eigen::Matrix2d change{{9, 1}, {-2, 0.4}};
  const LogTensor expected = Congruent(change, KarcherMean({.points = ToPlanes(points)}));
  for (int i = 0; i < points.cols(); ++i) {
    const LogTensor moved = Congruent(change, TensorAt(points, i));
    points.col(i) << moved.t, moved.z.real(), moved.z.imag();
  }
  EXPECT_LT(AffineInvariantDistance(KarcherMean({.points = ToPlanes(points)}), expected), 1e-3);
}

template <typename Component>
Component Around(const LogTensor& centre, double sigma);
template <>
RiemannianGaussian Around(const LogTensor& centre, double sigma) {
  return {.centre = centre, .sigma = sigma};
}
template <>
Gaussian Around(const LogTensor& centre, double sigma) {
  return {.mean = Eigen::Vector3d(centre.t, centre.z.real(), centre.z.imag()),
          .covariance =
              sigma * sigma * Eigen::Matrix3d{{0.6, 0.2, 0}, {0.2, 0.4, -0.1}, {0, -0.1, 0.3}}};
}

template <typename Component>
class EveryMixture : public testing::Test {
 protected:
  static Mixture<Component> Single(const LogTensor& centre, double sigma) {
    return {.dimension = 3, .weights = {1}, .components = {Around<Component>(centre, sigma)}};
  }

  static Mixture<Component> Three(double shift = 0) {
    return {.dimension = 3,
            .weights = {0.5, 0.3, 0.2},
            .components = {Around<Component>({.t = shift, .z = {1, 0}}, 0.5),
                           Around<Component>({.t = 2, .z = {-1, shift}}, 0.8),
                           Around<Component>({.t = 4, .z = {0, 2}}, 0.4 + shift)}};
  }

  static Samples Draw(const Mixture<Component>& mixture, int count) {
    Random random(3);
    return {.points = ToPlanes(mixture.Sample(count, random))};
  }

  static std::vector<float> ParametersOf(const Component& component) {
    std::vector<float> parameters(Component::ParameterCount(3));
    component.Pack(parameters.data());
    return parameters;
  }

  static double Between(const MixtureLayout& layout, const Mixture<Component>& p,
                        const Mixture<Component>& q) {
    const MixtureSpace<Component> space(layout);
    return space.Divergence(Must(space.FromParameters(space.Pack(p))).data(),
                            Must(space.FromParameters(space.Pack(q))).data());
  }
};

using Components = testing::Types<Gaussian, RiemannianGaussian>;
TYPED_TEST_SUITE(EveryMixture, Components);

TYPED_TEST(EveryMixture, DensityIntegratesToOne) {
  constexpr double kStep = 0.1;
  Eigen::MatrixXd grid(3, 80 * 80 * 80);
  for (int i = 0; i < grid.cols(); ++i)
    grid.col(i) = (Eigen::Array3i(i % 80, i / 80 % 80, i / 6400).cast<double>() - 39.5) * kStep;
  const std::vector<float> log_densities =
      this->Single({.t = 0.3, .z = {0.5, -0.2}}, 0.9).LogDensities(ToPlanes(grid));
  double total = 0;
  for (int i = 0; i < grid.cols(); ++i) {
    const double r = std::hypot(grid(1, i), grid(2, i));
    const double volume =
        std::is_same_v<TypeParam, Gaussian> ? 1 : 2 * std::numbers::sqrt2 * std::sinh(r) / r;
    total += std::exp(log_densities[i]) * volume * std::pow(kStep, 3);
  }
  EXPECT_NEAR(total, 1, 2e-3);
}

TYPED_TEST(EveryMixture, FittingOneComponentRecoversItsSamplersParameters) {
  for (const double sigma : {0.1, 1.0, 2.0}) {
    const auto truth = this->Single({.t = 5, .z = {2, -1}}, sigma);
    const auto fit =
        Mixture<TypeParam>::Fit(this->Draw(truth, 40000), {.components = 1, .ridge = 1e-7});
    EXPECT_THAT(this->ParametersOf(fit.components.at(0)),
                testing::Pointwise(testing::FloatNear(0.03 * sigma * std::max(sigma, 1.0)),
                                   this->ParametersOf(truth.components[0])));
  }
}

TYPED_TEST(EveryMixture, BicAndEmRecoverThreeComponents) {
  const auto truth = this->Three();
  EmSummary summary;
  const auto fit = Mixture<TypeParam>::Fit(this->Draw(truth, 20000),
                                           {.components = 6, .choose_by_bic = true}, &summary);
  EXPECT_TRUE(summary.converged);
  ASSERT_EQ(fit.size(), 3);
  for (int k = 0; k < 3; ++k) {
    const auto match = std::ranges::min_element(
        fit.weights, {}, [&](double weight) { return std::abs(weight - truth.weights[k]); });
    EXPECT_NEAR(*match, truth.weights[k], 0.01);
    EXPECT_THAT(
        this->ParametersOf(fit.components[match - fit.weights.begin()]),
        testing::Pointwise(testing::FloatNear(0.04), this->ParametersOf(truth.components[k])));
  }
}

TYPED_TEST(EveryMixture, DegenerateDataEndsWithAValidModel) {
  const MixtureSpace<TypeParam> space({.components = 5});
  for (const int distinct : {1, 2, 3}) {
    Eigen::MatrixXd points(3, 90);
    for (int i = 0; i < 90; ++i) points.col(i).setConstant(i % distinct);
    Samples samples{.points = ToPlanes(points), .weights = ToPlanes(Eigen::RowVectorXd::Ones(90))};
    // The third value has no weight, so its component is empty from the start.
    for (int i = 2; distinct == 3 && i < 90; i += 3) samples.weights[0][i] = 0;
    const auto fit = Mixture<TypeParam>::Fit(samples, {.components = 5});
    EXPECT_EQ(fit.size(), std::min(distinct, 2));
    EXPECT_TRUE(space.FromParameters(space.Pack(fit)).ok());
  }
}

TYPED_TEST(EveryMixture, TheFixedPointSetAgreesWithMonteCarlo) {
  for (const double shift : {0.05, 0.3, 1.5}) {
    const double oracle = this->Between({.monte_carlo = MonteCarlo{.samples = 60000}},
                                        this->Three(), this->Three(shift));
    EXPECT_NEAR(this->Between({}, this->Three(), this->Three(shift)) / oracle, 1, 0.1) << shift;
  }
}

TYPED_TEST(EveryMixture, SearchingRotationsUndoesATurn) {
  const auto turned = this->Three().Turned(5 * std::numbers::pi / 12);
  EXPECT_GT(this->Between({}, this->Three(), turned), 1);
  EXPECT_LT(this->Between({.turns = 12}, this->Three(), turned), 1e-6);
}

using RiemannianDivergence = EveryMixture<RiemannianGaussian>;

TEST_F(RiemannianDivergence, ByQuadratureAgreesWithMonteCarlo) {
  const RiemannianSpace space;
  for (const auto& [sigma, apart] : {std::pair(0.1, 0.2), {0.7, 1.0}, {2.0, 0.8}, {3.0, 6.0}}) {
    const auto p = Single({.t = 1, .z = {1, 0}}, sigma),
               q = Single({.t = 1.1, .z = {1, apart}}, 1.1 * sigma);
    const double oracle =
        Between({.components = 1, .monte_carlo = MonteCarlo{.samples = 200000}}, p, q);
    const Signature a = Must(space.FromParameters(ParametersOf(p.components[0]))),
                    b = Must(space.FromParameters(ParametersOf(q.components[0])));
    EXPECT_NEAR(space.Divergence(a.data(), b.data()) / oracle, 1, 0.015) << sigma;
  }
}

using GaussianDivergence = EveryMixture<Gaussian>;

TEST_F(GaussianDivergence, InClosedFormAgreesWithMonteCarloAndFiveTurnsWithAllTurns) {
  const GaussianSpace fixed(std::vector{GaussianBlock{.dimension = 3}});
  const auto closed = [&](const ModelSpace& space, const Gaussian& p, const Gaussian& q) {
    return space.Divergence(Must(space.FromParameters(ParametersOf(p))).data(),
                            Must(space.FromParameters(ParametersOf(q))).data());
  };
  const auto p = Single({.t = 1, .z = {1, 0}}, 1), q = Single({.t = 0.5, .z = {0.2, 1}}, 0.6);
  EXPECT_NEAR(closed(fixed, p.components[0], q.components[0]) /
                  Between({.components = 1, .monte_carlo = MonteCarlo{.samples = 200000}}, p, q),
              1, 0.01);
  double least = 1e9;
  for (int step = 0; step < 1800; ++step)
    least = std::min(least, closed(fixed, p.components[0].Turned(step * std::numbers::pi / 1800),
                                   q.components[0]));
  EXPECT_NEAR(closed(TurningGaussianSpace(3), p.components[0], q.components[0]), least, 1e-4);
}

}  // namespace
}  // namespace weft::test
