#include "core/signature/multiscale.h"

#include <algorithm>
#include <array>
#include <complex>
#include <numeric>

#include "base/remedy.h"
#include "core/image/grey_image.h"
#include "core/signature/gaussian_space.h"
#include "core/tensor/multiscale_stream.h"

namespace weft {
namespace {

// One feature at one scale or of one opponent colour, with the weight that it gets by default.
template <typename Feature>
struct Use {
  Feature feature;
  int where;
  double weight;
};

// A feature counts in full once its weighted spread passes the ridge, and fades out below that.
// The weights were fitted on four public sets, and rounded. docs/choosing.md has the method.
constexpr auto kScaleUses = std::to_array<Use<simd::ScaleFeature>>({{simd::kEnergy, 0, 0.3},
                                                                    {simd::kEnergy, 1, 0.2},
                                                                    {simd::kEnergy, 2, 0.35},
                                                                    {simd::kEnergy, 3, 0.3},
                                                                    {simd::kAnisotropy, 1, 0.5},
                                                                    {simd::kAnisotropy, 2, 1.5},
                                                                    {simd::kTwofoldRe, 1, 0.6},
                                                                    {simd::kTwofoldRe, 2, 0.6},
                                                                    {simd::kFourfoldRe, 0, 2},
                                                                    {simd::kFourfoldRe, 1, 1.2},
                                                                    {simd::kFourfoldRe, 2, 0.3},
                                                                    {simd::kDensity, 1, 3},
                                                                    {simd::kDensity, 2, 3},
                                                                    {simd::kDensity, 3, 6},
                                                                    {simd::kSquareness, 0, 3.5},
                                                                    {simd::kSquareness, 1, 3}});
constexpr auto kPairUses =
    std::to_array<Use<simd::PairFeature>>({{simd::kFourfoldAgreement, 0, 11},
                                           {simd::kFourfoldAgreement, 1, 0.5},
                                           {simd::kTwofoldAgreement, 0, 0.5}});
constexpr auto kCurvatureUses =
    std::to_array<Use<simd::CurvatureFeature>>({{simd::kPolarity, 1, 16},
                                                {simd::kPolarity, 2, 5},
                                                {simd::kRoundness, 1, 14},
                                                {simd::kRoundness, 2, 30},
                                                {simd::kRoundness, 3, 7},
                                                {simd::kSharpness, 2, 0.3},
                                                {simd::kSharpness, 3, 0.6}});
constexpr auto kColourEdgeUses =
    std::to_array<Use<simd::ColourFeature>>({{simd::kColourEnergy, 0, 0.75},
                                             {simd::kColourShare, 0, 2},
                                             {simd::kColourSlope, 0, 15},
                                             {simd::kColourEnergy, 1, 0.2},
                                             {simd::kColourSlope, 1, 11}});
// These weigh grey, red minus green, and yellow minus blue.
constexpr std::array kColourWeights{0.02, 0.06, 0.08};

// Colour edges are measured only at the third scale, where sigma is 2.8.
constexpr int kScales = 4, kColourScale = 2;
constexpr int kTexture = kScaleUses.size() + kPairUses.size() + kCurvatureUses.size();
constexpr int kColourEdges = kColourEdgeUses.size(), kColours = kColourWeights.size();
// These weigh the two colour Gaussians' divergences beside that of texture, at a colour_weight of
// 1.
constexpr double kColourEdgeShare = 0.15, kColourShare = 0.05;
// Widening every Gaussian lets the shape of the spread count for more beside the mean.
constexpr double kSpread = 2.5;

struct Options {
  std::optional<int> stride;
  double ridge = 1;
  double colour_weight = 1;
  double chroma_weight = 1;
  bool standardise = false;
  std::vector<double> weights;  // Holds one factor per feature, or is empty.
};

template <typename Uses>
void AddRows(const MultiscaleStream& stream, const Uses& uses, std::vector<const float*>& rows) {
  for (const auto& use : uses)
    rows.push_back(stream.features()[stream.RowOf(use.feature, use.where)]);
}

// Turning features to the image's axes is linear, so it is done to their moments, after one pass.
// The imaginary parts of the complex features follow the kTexture that are kept.
Moments AlongAxes(const Moments& raw) {
  Eigen::MatrixXd map = Eigen::MatrixXd::Identity(kTexture, raw.mean.size());
  int imaginary = kTexture;
  for (const simd::ScaleFeature feature : {simd::kTwofoldRe, simd::kFourfoldRe}) {
    std::vector<std::pair<int, int>> parts;
    std::complex<double> sum;
    for (int real = 0; real < std::ssize(kScaleUses); ++real) {
      if (kScaleUses[real].feature != feature) continue;
      sum += std::complex(raw.mean[real], raw.mean[imaginary]);
      parts.emplace_back(real, imaginary++);
    }
    const std::complex<double> axis = std::polar(1.0, std::arg(sum));
    for (const auto& [re, im] : parts) {
      map(re, re) = axis.real();
      map(re, im) = axis.imag();
    }
  }
  return Transform(map, raw);
}

// Returns the moments of the texture's features, and those of the colour edges, which are all 0 for
// a grey image.
std::array<Moments, 2> LocalMoments(const GreyImage& image, int stride, float floor) {
  std::array<int, kScales> products{simd::kGradientProducts, simd::kCurvatureProducts,
                                    simd::kCurvatureProducts, simd::kCurvatureProducts};
  const bool coloured = !image.opponents.empty();
  if (coloured) products[kColourScale] = simd::kColourProducts;
  MultiscaleStream stream(image, products, stride, floor);
  std::vector<const float*> texture_rows, edge_rows;
  AddRows(stream, kScaleUses, texture_rows);
  AddRows(stream, kPairUses, texture_rows);
  AddRows(stream, kCurvatureUses, texture_rows);
  for (const auto& use : kScaleUses) {
    if (use.feature == simd::kTwofoldRe || use.feature == simd::kFourfoldRe)
      texture_rows.push_back(
          stream.features()[MultiscaleStream::RowOf(use.feature, use.where) + 1]);
  }
  AddRows(stream, kColourEdgeUses, edge_rows);

  const simd::Planes coverage = Coverage(image, stream.width(), stream.height());
  MomentAccumulator texture(static_cast<int>(texture_rows.size())), edges(kColourEdges);
  for (int y = 0; y < stream.height(); ++y) {
    stream.Next();
    const float* weights = coverage.empty() ? nullptr : coverage[y];
    texture.Add(texture_rows, stream.width(), weights);
    if (coloured) edges.Add(edge_rows, stream.width(), weights);
  }
  return {AlongAxes(texture.Finish()), edges.Finish()};
}

std::vector<GaussianBlock> BlocksFor(double colour_weight) {
  if (colour_weight == 0) return {{.dimension = kTexture}};
  return {{.dimension = kTexture},
          {.dimension = kColourEdges, .weight = kColourEdgeShare * colour_weight},
          {.dimension = kColours, .weight = kColourShare * colour_weight}};
}

Eigen::VectorXd WeightsFor(const Options& options) {
  std::vector<double> weights;
  const auto add = [&](const auto& uses) {
    for (const auto& use : uses) weights.push_back(use.weight);
  };
  add(kScaleUses);
  add(kPairUses);
  add(kCurvatureUses);
  add(kColourEdgeUses);
  for (int c = 0; c < kColours; ++c)
    weights.push_back(kColourWeights[c] * (c == 0 ? 1 : options.chroma_weight));
  std::ranges::transform(weights, options.weights, weights.begin(), std::multiplies());
  return Eigen::VectorXd::Map(weights.data(), std::ssize(weights));
}

class Multiscale : public Extractor {
 public:
  explicit Multiscale(const Options& options)
      : options_(options),
        weights_(WeightsFor(options)),
        space_(BlocksFor(options.colour_weight)) {}

  const ModelSpace& space() const override { return space_; }
  MinimumSize minimum_size() const override { return {.side = 32}; }

  absl::StatusOr<std::vector<float>> Fit(const Raster& raster) const override {
    const bool with_colour = options_.colour_weight > 0;
    MomentAccumulator colours(kColours);
    const auto add_row = [&](std::span<const float* const> rows, const float* valid) {
      colours.Add(rows, raster.width(), valid);
    };
    const GreyImage image = ToGrey(raster, add_row, with_colour);
    const Moments colour = colours.Finish();
    constexpr double kRelativeFloor = 1e-5;
    constexpr double kAbsoluteFloor = 1e-4;
    constexpr double kStandardisedFloor = 1e-8;
    // The floor is mostly relative to the variance of grey, so that dim data keeps its texture.
    const double floor = (kRelativeFloor * colour.covariance(0, 0)) +
                         (options_.standardise ? kStandardisedFloor : kAbsoluteFloor);
    auto [texture, edges] =
        LocalMoments(image, StrideFor(colour.weight), static_cast<float>(floor));
    // Contrast adds the same to the log energy at every scale.
    if (options_.standardise)
      texture.mean.head(kScales).array() -= texture.mean.head(kScales).mean();

    std::vector models{Model(texture, 0)};
    if (with_colour)
      models.insert(models.end(), {Model(edges, kTexture), Model(colour, kTexture + kColourEdges)});
    return space_.Pack(models);
  }

 private:
  // The stride only thins the samples of the same field, so it may follow the image's size.
  int StrideFor(double pixels) const {
    // A smaller image is sampled more densely, so that it still gives enough samples.
    constexpr int kSmallImagePixels = 100 * 100;
    return options_.stride.value_or(pixels < kSmallImagePixels ? 2 : 4);
  }

  Gaussian Model(const Moments& moments, int first_feature) const {
    const auto scale = weights_.segment(first_feature, moments.mean.size()).asDiagonal();
    return Gaussian::Fit({.mean = scale * moments.mean,
                          .covariance = kSpread * (scale * moments.covariance * scale)},
                         options_.ridge);
  }

  Options options_;
  Eigen::VectorXd weights_;
  GaussianSpace space_;
};

std::unique_ptr<Extractor> Make(Settings& settings, Options options) {
  options.stride = settings.Choice<std::optional<int>>(
      "stride", "auto", {{"auto", std::nullopt}, {"1", 1}, {"2", 2}, {"4", 4}, {"8", 8}});
  options.ridge = settings.Real("ridge", options.ridge, 1e-3, 100);
  options.colour_weight = settings.Real("colour_weight", options.colour_weight, 0, 100);
  options.chroma_weight = settings.Real("chroma_weight", options.chroma_weight, 0, 100);
  options.standardise = settings.Flag("standardise", options.standardise);
  if (!settings.Is("weights", "default", true)) {
    options.weights = settings.Reals("weights", {}, 0, 1e4);
    const int features = kTexture + (options.colour_weight > 0 ? kColourEdges + kColours : 0);
    if (std::ssize(options.weights) != features) {
      settings.Fail(
          Advise(InvalidArgument("weights has {} numbers, and this signature has {} features",
                                 options.weights.size(), features),
                 remedy::kLearnWeights));
    }
  }
  return std::make_unique<Multiscale>(options);
}

}  // namespace

std::unique_ptr<Extractor> MakeMultiscale(Settings& settings) { return Make(settings, {}); }

std::unique_ptr<Extractor> MakeMultiscaleColour(Settings& settings) {
  return Make(settings, {.colour_weight = 2, .chroma_weight = 4});
}

std::unique_ptr<Extractor> MakeMultiscaleGrey(Settings& settings) {
  return Make(settings, {.colour_weight = 0, .standardise = true});
}

}  // namespace weft
