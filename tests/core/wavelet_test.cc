#include <numbers>

#include <Eigen/LU>
#include <opencv2/imgcodecs.hpp>

#include "core/image/grey_image.h"
#include "core/models/samples.h"
#include "core/signature/subband_spaces.h"
#include "core/wavelet/transform.h"
#include "tests/support/process.h"

namespace weft::test {
namespace {

GreyImage Grey(cv::Size size) { return ToGrey({.pixels = Pattern("gravel")({{}, size})}); }

// Undoes one axis, along y, with the dual filters that any perfect two-channel bank has.
cv::Mat1f Synthesise(const cv::Mat1f& low, const cv::Mat1f& high, const FilterBank& bank) {
  const auto tap = [](const Taps& taps, int at) {
    return at < taps.first || at - taps.first >= std::ssize(taps.weights)
               ? 0
               : taps.weights[at - taps.first];
  };
  const auto sign = [](int at) { return at % 2 == 0 ? 1.0F : -1.0F; };
  float gain = 0;
  for (int at = -12; at <= 12; ++at) gain += tap(bank.low, at) * sign(at) * tap(bank.high, 1 - at);
  cv::Mat1f out = cv::Mat1f::zeros(2 * low.rows, low.cols);
  for (int m = 0; m < low.rows; ++m) {
    for (int at = -12; at <= 12; ++at) {
      out.row(Periodic((2 * m) + at, out.rows)) +=
          ((low.row(m) * tap(bank.high, 1 - at)) - (high.row(m) * tap(bank.low, 1 - at))) *
          (sign(at) / gain);
    }
  }
  return out;
}

TEST(Wavelets, EveryFilterBankReconstructsItsInputAtAnySize) {
  for (const auto& [wavelet, level] : {std::pair(Wavelet::kDb4, 0),
                                       {Wavelet::kDb5, 0},
                                       {Wavelet::kDualTree, 0},
                                       {Wavelet::kDualTree, 1}}) {
    for (const cv::Size size : {cv::Size(64, 48), cv::Size(37, 5)}) {
      const GreyImage grey = Grey(size);
      const FilterBank x = FilterBank::Of(wavelet, level, 0), y = FilterBank::Of(wavelet, level, 1);
      const auto bands = Analyse(grey.samples, x, y);
      const cv::Mat1f low = Synthesise(AsMat(bands[0]), AsMat(bands[2]), y),
                      high = Synthesise(AsMat(bands[1]), AsMat(bands[3]), y);
      const cv::Mat1f rebuilt = Synthesise(low.t(), high.t(), x).t();
      EXPECT_LT(cv::norm(rebuilt({{}, size}), AsMat(grey.samples), cv::NORM_INF), 1e-3)
          << level << size;
    }
  }
}

TEST(Wavelets, DaubechiesAgreeWithPyWavelets) {
  const TempDir folder;
  const cv::Mat picture =
      cv::imread(folder.Write("a.png", Pattern("gravel")({0, 0, 45, 38})), cv::IMREAD_GRAYSCALE);
  const std::string script =
      "import cv2, json, pywt, sys; levels = pywt.wavedec2(cv2.imread(sys.argv[1], 0), "
      "sys.argv[2], 'periodization', 2);"
      "print(json.dumps([[band.tolist() for band in (v, h, d)] for h, v, d in levels[:0:-1]]))";
  for (const auto& [wavelet, name] : {std::pair(Wavelet::kDb4, "db4"), {Wavelet::kDb5, "db5"}}) {
    const auto expected =
        RunProgram({Python(), "-c", script, folder.Write("grey.png", picture), name}).Lines().at(0);
    const auto levels = Decompose(ToGrey({.pixels = picture}).samples, wavelet, 2);
    for (int i = 0; i < 6; ++i) {
      const simd::Planes& band = levels[i / 3][i % 3].real;
      const auto rows = expected[i / 3][i % 3].get<std::vector<std::vector<float>>>();
      ASSERT_EQ(band.rows(), rows.size());
      for (int y = 0; y < band.rows(); ++y)
        EXPECT_THAT(std::vector(band[y], band[y] + band.columns()),
                    testing::Pointwise(testing::FloatNear(1e-3), rows[y]))
            << name;
    }
  }
}

TEST(Wavelets, TheDualTreeTellsTheTwoDiagonalsApartAndDoesNotRipple) {
  cv::Mat1f wave(64, 64);
  for (int i = 0; i < 64 * 64; ++i)
    wave(i) =
        static_cast<float>(100 * std::sin(2 * std::numbers::pi * 11 * ((i % 64) + (i >> 6)) / 64));
  const auto levels = Decompose(ToGrey({.pixels = wave}).samples, Wavelet::kDualTree, 2);
  std::array<cv::Scalar, 2> mean, deviation;
  for (int i = 0; i < 2; ++i) {
    cv::Mat size;
    cv::magnitude(AsMat(levels[1][4 + i].real), AsMat(levels[1][4 + i].imaginary), size);
    cv::meanStdDev(size, mean[i], deviation[i]);
  }
  const int strong = mean[0][0] > mean[1][0] ? 0 : 1;
  EXPECT_GT(mean[strong][0], 10 * mean[1 - strong][0]);
  EXPECT_LT(deviation[strong][0], 0.05 * mean[strong][0]);
}

// The log magnitudes at even quantiles of `model`.
simd::Planes Quantiles(const GeneralisedGamma& model) {
  simd::Planes logs(1, 4000);
  for (int i = 0; i < logs.columns(); ++i) {
    double low = -40, high = 20;
    for (int step = 0; step < 40; ++step)
      (model.Cdf((low + high) / 2) < (i + 0.5) / logs.columns() ? low : high) = (low + high) / 2;
    logs[0][i] = static_cast<float>(low);
  }
  return logs;
}

constexpr std::array kMarginals{Marginal::kGaussian, Marginal::kWeibull, Marginal::kGamma};

TEST(Marginals, FittingRecoversTheParametersAndTheDivergenceIsTheMeanLogRatio) {
  for (const Marginal marginal : kMarginals) {
    for (const double shape : {0.6, 2.5}) {
      const GeneralisedGamma p(marginal, 1.5, shape), q(marginal, 1.9, 1.2 * shape);
      const simd::Planes logs = Quantiles(p);
      const GeneralisedGamma fit = GeneralisedGamma::Fit(marginal, logs[0], logs.columns());
      EXPECT_NEAR(fit.log_scale(), 1.5, 0.01);
      EXPECT_NEAR(fit.shape() / shape, 1, 0.005);
      double sum = 0;
      const auto mass = [](const GeneralisedGamma& model, double at) {
        return model.Cdf(at + 1e-3) - model.Cdf(at - 1e-3);
      };
      for (int i = 0; i < logs.columns(); ++i)
        sum += std::log(mass(p, logs[0][i]) / mass(q, logs[0][i])) / logs.columns();
      EXPECT_NEAR(p.DivergenceTo(q), sum, 2e-3);
    }
  }
}

TEST(Elliptical, FittingRecoversAStudentsScatterAndFreedomAndAGaussiansPower) {
  Random random(1);
  Eigen::MatrixXd colour = Eigen::MatrixXd::Identity(4, 4);
  colour(2, 0) = 2;
  const Eigen::MatrixXd gaussian = colour * RandomNormals(4, 20000, random),
                        truth = colour * colour.transpose();
  const Eigen::MatrixXd student =
      gaussian * (RandomNormals(5, 20000, random).colwise().norm().cwiseInverse()).asDiagonal();
  for (const Profile profile : {Profile::kGeneralisedGaussian, Profile::kStudent, Profile::kSirv}) {
    const Eigen::MatrixXd scatter = Elliptical::Fit(profile, ToPlanes(student), 1e-8).scatter;
    EXPECT_LT((scatter / scatter.trace() - truth / truth.trace()).norm(), 0.02);
  }
  EXPECT_NEAR(Elliptical::Fit(Profile::kStudent, ToPlanes(student), 1e-8).shape, 5, 0.4);
  EXPECT_NEAR(Elliptical::Fit(Profile::kGeneralisedGaussian, ToPlanes(gaussian), 1e-8).shape, 1,
              0.05);
}

// Every small step away from `centre` must cost more.
template <typename Model, typename Kl, typename Nudge>
void ExpectMinimum(const Model& centre, const std::vector<Model>& models, Side side, Kl kl,
                   Nudge nudge) {
  const auto cost = [&](const Model& c) {
    double sum = 0;
    for (const Model& p : models)
      sum += (side == Side::kRight ? 0 : kl(c, p)) + (side == Side::kLeft ? 0 : kl(p, c));
    return sum;
  };
  Random random(2);
  for (int i = 0; i < 200; ++i)
    ASSERT_GT(cost(nudge(centre, random)), cost(centre) - 1e-7) << static_cast<int>(side);
}

constexpr std::array kSides{Side::kLeft, Side::kRight, Side::kSymmetric};

TEST(Barycentres, OfMarginalsAreMinima) {
  for (const Marginal marginal : kMarginals) {
    const std::vector<GeneralisedGamma> models{
        {marginal, 0, 0.7}, {marginal, 1.5, 1.1}, {marginal, 2.5, 1.8}};
    for (const Side side : kSides) {
      ExpectMinimum(GeneralisedGamma::Barycentre(marginal, models, side), models, side,
                    std::mem_fn(&GeneralisedGamma::DivergenceTo),
                    [&](const auto& c, Random& random) {
                      return GeneralisedGamma(marginal, c.log_scale() + (0.01 * random.Normal()),
                                              c.shape() * std::exp(0.01 * random.Normal()));
                    });
    }
  }
}

TEST(Barycentres, OfGaussiansAreMinima) {
  Random source(3);
  std::vector<Gaussian> models(4);
  for (Gaussian& model : models) {
    const Eigen::MatrixXd root = RandomNormals(2, 4, source);
    model = {.mean = RandomNormals(2, 1, source), .covariance = root * root.transpose()};
  }
  const auto kl = [](const Gaussian& p, const Gaussian& q) {
    const Eigen::Matrix2d precision = Eigen::Matrix2d(q.covariance).inverse(),
                          ratio = precision * p.covariance;
    return (ratio.trace() - std::log(ratio.determinant()) - 2 +
            (p.mean - q.mean).dot(precision * (p.mean - q.mean))) /
           2;
  };
  for (const Side side : kSides) {
    ExpectMinimum(Barycentre(models, side), models, side, kl,
                  [](const Gaussian& c, Random& random) {
                    return Gaussian{.mean = c.mean + 1e-3 * RandomNormals(2, 1, random),
                                    .covariance = c.Mapped(Eigen::MatrixXd::Identity(2, 2) +
                                                           1e-3 * RandomNormals(2, 2, random))
                                                      .covariance};
                  });
  }
}

TEST(Barycentres, OfEllipticalModelsAreMinima) {
  const EllipticalSpace space(Profile::kStudent, 2);
  const std::vector<Signature> models{{1, 0.5, 0, 0.2F}, {3, -1, 1, 0}, {0, 0, 2, -0.4F}};
  const Signature centre = Must(space.Barycentre(
      std::array{models[0].data(), models[1].data(), models[2].data()}, Side::kSymmetric));
  ExpectMinimum(
      centre, models, Side::kSymmetric,
      [&](const Signature& a, const Signature& b) { return space.Divergence(a.data(), b.data()); },
      [](Signature c, Random& random) {
        for (float& value : c) value += static_cast<float>(0.01 * random.Normal());
        return c;
      });
}

}  // namespace
}  // namespace weft::test
