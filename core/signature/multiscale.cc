#include "core/signature/multiscale.h"

#include <algorithm>
#include <array>
#include <complex>

#include "core/image/grey_image.h"
#include "core/signature/gaussian_space.h"
#include "core/tensor/product_stream.h"

namespace weft {
namespace {

constexpr int kScales = 4;
constexpr double kFinestSigma = 0.7;
constexpr int kPairs = kScales - 1;
constexpr int kRawFeatures = (kScales * simd::kScaleFeatures) + (kPairs * simd::kPairFeatures);
// Each of a scale's two complex features keeps only its part along the image's axis.
constexpr int kFeatures = kRawFeatures - (2 * kScales);

constexpr double kEnergyWeight = 0.5, kOrientationWeight = 2.5, kDensityWeight = 10;

struct Options {
  std::optional<int> stride;
  double ridge;
  double colour_weight;
};

// The direction of a complex feature's mean over all scales.
std::complex<double> Axis(const Eigen::VectorXd& mean, int real_part) {
  std::complex<double> sum;
  for (int row = real_part; row < kScales * simd::kScaleFeatures; row += simd::kScaleFeatures) {
    sum += std::complex(mean[row], mean[row + 1]);
  }
  return std::polar(1.0, std::arg(sum));
}

// Turning features to the image's axes is linear, so it is done to their moments, after one pass.
Eigen::MatrixXd InvariantProjection(const Eigen::VectorXd& mean) {
  Eigen::MatrixXd map = Eigen::MatrixXd::Zero(kFeatures, kRawFeatures);
  int out = 0;
  for (int scale = 0; scale < kScales; ++scale) {
    const int in = scale * simd::kScaleFeatures;
    map(out++, in + simd::kEnergy) = kEnergyWeight;
    map(out++, in + simd::kAnisotropy) = 1;
    for (const int real_part : {simd::kTwofoldRe, simd::kFourfoldRe}) {
      const std::complex<double> axis = kOrientationWeight * Axis(mean, real_part);
      map(out, in + real_part) = axis.real();
      map(out++, in + real_part + 1) = axis.imag();
    }
    map(out++, in + simd::kDensity) = kDensityWeight;
  }
  for (int in = kScales * simd::kScaleFeatures; in < kRawFeatures; ++in)
    map(out++, in) = kOrientationWeight;
  return map;
}

Moments TextureMoments(const GreyImage& grey, int stride, float floor) {
  MultiscaleStream stream(grey, kScales, stride, floor);
  const simd::Planes coverage = Coverage(grey, stream.width(), stream.height());
  MomentAccumulator moments(kRawFeatures);
  std::vector<const float*> rows;
  for (int y = 0; y < stream.height(); ++y) {
    const simd::Planes& features = stream.Next();
    if (rows.empty()) rows = features.RowPointers();
    moments.Add(rows, stream.width(), coverage.empty() ? nullptr : coverage[y]);
  }
  return moments.Finish();
}

class Multiscale : public Extractor {
 public:
  explicit Multiscale(const Options& options)
      : options_(options),
        space_({{.dimension = kFeatures}, {.dimension = 3, .weight = options.colour_weight}}) {}

  const ModelSpace& space() const override { return space_; }
  MinimumSize minimum_size() const override { return {.side = 32}; }

  std::vector<float> Fit(const Raster& raster) const override {
    MomentAccumulator colours(3);
    const GreyImage grey =
        ToGrey(raster, [&](std::span<const float* const> rows, const float* valid) {
          colours.Add(rows, raster.width(), valid);
        });
    const Moments colour = colours.Finish();
    // Mostly relative, so that dim data keeps its texture.
    const auto floor = static_cast<float>((1e-5 * colour.covariance(0, 0)) + 1e-4);
    const Moments texture = TextureMoments(grey, StrideFor(colour.weight), floor);

    const Eigen::MatrixXd colour_scale = Eigen::Vector3d(1.0 / 32, 1.0 / 8, 1.0 / 8).asDiagonal();
    return space_.Pack(std::array{
        Gaussian::Fit(Transform(InvariantProjection(texture.mean), texture), options_.ridge),
        Gaussian::Fit(Transform(colour_scale, colour), 0.3)});
  }

 private:
  // The stride only thins the samples of the same field, so it may follow the image's size.
  int StrideFor(double pixels) const {
    return options_.stride.value_or(pixels < 100 * 100 ? 2 : 4);
  }

  Options options_;
  GaussianSpace space_;
};

}  // namespace

MultiscaleStream::MultiscaleStream(const GreyImage& grey, int scales, int stride, float floor)
    : floor_(floor), products_(scales) {
  streams_.reserve(scales);
  for (int scale = 0; scale < scales; ++scale) {
    const double sigma = kFinestSigma * (1 << scale);
    streams_.emplace_back(
        grey, ProductOptions{.sigma_g = sigma,
                             .sigma_t = (1.5 * sigma) + 0.5,
                             .gain = sigma,
                             .stride = stride,
                             .gradient_stride = std::min(stride, std::max(1, (1 << scale) / 2)),
                             .products = simd::kAllProducts,
                             .floor = floor});
  }
  features_ =
      simd::Planes((scales * simd::kScaleFeatures) + ((scales - 1) * simd::kPairFeatures), width());
}

const simd::Planes& MultiscaleStream::Next() {
  for (std::size_t scale = 0; scale < streams_.size(); ++scale)
    products_[scale] = &streams_[scale].Next();
  simd::MultiscaleFeatures(products_, floor_, features_);
  return features_;
}

std::unique_ptr<Extractor> MakeMultiscale(Settings& settings) {
  return std::make_unique<Multiscale>(Options{
      .stride = settings.Choice<std::optional<int>>(
          "stride", "auto", {{"auto", std::nullopt}, {"1", 1}, {"2", 2}, {"4", 4}, {"8", 8}}),
      .ridge = settings.Real("ridge", 0.15, 1e-4, 100),
      .colour_weight = settings.Real("colour_weight", 0.2, 0, 100)});
}

}  // namespace weft
