#include <opencv2/imgproc.hpp>

#include "core/image/grey_image.h"
#include "core/models/moments.h"
#include "core/simd/tensor.h"
#include "core/tensor/gradient.h"
#include "core/tensor/tensor_field.h"
#include "tests/support/fixtures.h"

namespace weft::test {
namespace {

cv::Mat1f Noise(int width, int height) {
  cv::Mat1f noise(height, width);
  cv::RNG((width * 1000) + height).fill(noise, cv::RNG::UNIFORM, 0, 255);
  return noise;
}

TEST(Grid, IsCentredForEverySizeAndStride) {
  for (int extent = 1; extent < 40; ++extent) {
    for (int stride = 1; stride < 9; ++stride) {
      const Grid grid = Grid::Centred(extent, stride);
      EXPECT_GE(grid.origin, 0);
      EXPECT_EQ(grid.origin, extent - 1 - (grid.origin + ((grid.count - 1) * stride)));
    }
  }
}

TEST(GradientFilter, MatchesOpenCvAtEveryStrideEvenWhenTheKernelIsWiderThanTheImage) {
  for (const int stride : {1, 2, 3, 4, 5, 8}) {
    for (const cv::Size cells : {cv::Size(1, 2), cv::Size(17, 5), cv::Size(140, 9)}) {
      // These sizes put the grid on whole pixels, where OpenCV can check it.
      const cv::Mat1f image = Noise((cells.width * stride) + 1, (cells.height * stride) + 1);
      const Grid dense = Grid::Centred(99, 1);
      cv::Mat1f expected;
      cv::sepFilter2D(image, expected, CV_32F, Taps::Slope(2.3, dense, 1).weights,
                      Taps::Bell(2.3, dense).weights);
      const GreyImage grey = ToGrey({.pixels = image});
      GradientFilter filter(grey.samples, {.sigma = 2.3, .stride = stride});
      for (int y = 0; y < filter.rows().count; ++y) {
        const simd::Planes& row = filter.Row(y);
        for (int x = 0; x < filter.columns().count; ++x) {
          ASSERT_NEAR(row[0][x], expected(y * stride, x * stride), 1e-3) << stride << cells;
        }
      }
    }
  }
}

TEST(GradientFilter, FindsTheCurvatureOfAQuadraticOnAndBetweenPixelsAndBesideAMask) {
  for (const int side : {40, 41}) {
    cv::Mat1f bowl(side, side);
    bowl.forEach([](float& value, const int* at) {
      value =
          90 +
          (0.01F * static_cast<float>((3 * at[1] * at[1]) - (at[0] * at[0]) + (5 * at[0] * at[1])));
    });
    const GradientOptions options{
        .sigma = 1.4, .stride = 2, .with_smoothed = true, .with_curvature = true};
    const GreyImage grey = ToGrey({.pixels = bowl});
    GradientFilter filter(grey.samples, options);
    const simd::Planes& row = filter.Row(10);
    EXPECT_NEAR(row[simd::kAlongXX][10], 0.06, 1e-4);
    EXPECT_NEAR(row[simd::kAlongYY][10], -0.02, 1e-4);
    EXPECT_NEAR(row[simd::kAlongXY][10], 0.05, 1e-4);

    const GreyImage flat = ToGrey({.pixels = cv::Mat1b(side, side, 200), .valid = bowl > 118});
    GradientFilter of_image(flat.samples, options), of_mask(flat.valid, options);
    simd::Planes& edge = of_image.Row(10);
    ASSERT_GT(std::abs(edge[simd::kAlongXX][10]), 1);
    simd::NormaliseDerivatives(of_mask.Row(10), true, edge);
    for (const auto second : {simd::kAlongXX, simd::kAlongYY, simd::kAlongXY})
      EXPECT_NEAR(edge[second][10], 0, 1e-3);
  }
}

TEST(TensorField, OfARampHasItsSlopeAndDirection) {
  cv::Mat1f ramp(60, 60);
  ramp.forEach(
      [](float& value, const int* at) { value = static_cast<float>((2 * at[1]) + at[0]); });
  const TensorField field = ComputeTensorField(
      ToGrey({.pixels = ramp}), {.sigma_g = 1, .sigma_t = 2, .stride = 2, .margin = 10});
  const std::complex<double> z(field.re[3][4], field.im[3][4]);
  EXPECT_NEAR(std::exp(field.t[3][4] + std::abs(z)), 5, 0.01);
  EXPECT_NEAR(std::arg(z) / 2, std::atan2(1, 2), 1e-4);
}

TEST(TensorField, DoesNotSeeTheEdgeOfAMask) {
  cv::Mat1b valid = cv::Mat1b::zeros(64, 64);
  cv::circle(valid, {32, 32}, 25, 255, cv::FILLED);
  const TensorField field =
      ComputeTensorField(ToGrey({.pixels = cv::Mat1b(64, 64, 200), .valid = valid}), {});
  double highest = 0;
  cv::minMaxLoc(AsMat(field.t), nullptr, &highest, nullptr, nullptr, valid);
  EXPECT_NEAR(highest, std::log(kTensorFloor), 1e-3);
}

TEST(MomentAccumulator, MatchesDoublePrecisionFarFromZeroWithWeights) {
  for (const int count : {1, 15, 700, 2500}) {
    const int dimension = 6;
    simd::Planes samples(dimension, count), weights(1, count);
    Noise(count, dimension).convertTo(AsMat(samples), CV_32F, 0.01, 1000);
    Noise(count, 1).convertTo(AsMat(weights), CV_32F, 1.0 / 255);
    Eigen::MatrixXd x(dimension, count);
    for (int d = 0; d < dimension; ++d)
      x.row(d) = Eigen::RowVectorXf::Map(samples[d], count).cast<double>();
    const Eigen::VectorXd w = Eigen::VectorXf::Map(weights[0], count).cast<double>();
    const Eigen::VectorXd mean = x * w / w.sum();
    x.colwise() -= mean;

    MomentAccumulator accumulator(dimension);
    for (int copy = 0; copy < 3; ++copy) accumulator.Add(samples.RowPointers(), count, weights[0]);
    const Moments moments = accumulator.Finish();
    EXPECT_NEAR(moments.weight, 3 * w.sum(), 1e-5 * w.sum());
    EXPECT_LT((moments.mean - mean).norm(), 1e-5);
    EXPECT_LT((moments.covariance - x * w.asDiagonal() * x.transpose() / w.sum()).norm(), 1e-5);
  }
}

}  // namespace
}  // namespace weft::test
