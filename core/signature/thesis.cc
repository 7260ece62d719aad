#include "core/signature/thesis.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>
#include <utility>

#include <opencv2/core.hpp>

#include "core/signature/rotation_search.h"
#include "core/tensor/joint_samples.h"

namespace weft {
namespace {

// This is added to every variance, so that a uniform field still has a model.
constexpr double kRidge = 1e-3;
// Iterative fits gain nothing from more samples than this.
constexpr int kMostSamples = 1 << 16;

using Parts = std::span<const JointPart>;

// A space, and how to fit its models to some tensors once they are turned by an angle.
struct Model {
  std::shared_ptr<const ModelSpace> space;
  std::function<std::vector<float>(Parts parts, int step, double turn)> fit;
};

LogTensor CentreOfMass(Parts parts, int step, Metric metric) {
  if (metric == Metric::kAffineInvariant)
    return KarcherMean(JointSamples(parts, step, kMostSamples));
  const Eigen::VectorXd mean = JointMoments(parts, step).mean;
  return {.t = mean[0], .z = {mean[1], mean[2]}};
}

Model MeanModel(Metric metric) {
  return {std::make_shared<MeanSpace>(metric), [metric](Parts parts, int step, double turn) {
            const LogTensor centre = CentreOfMass(parts, step, metric).Turned(turn);
            return std::vector{static_cast<float>(centre.t), static_cast<float>(centre.z.real()),
                               static_cast<float>(centre.z.imag())};
          }};
}

template <typename Component>
std::vector<float> Packed(const Component& model, int dimension) {
  std::vector<float> parameters(Component::ParameterCount(dimension));
  model.Pack(parameters.data());
  return parameters;
}

Model RiemannianModel() {
  return {
      std::make_shared<RiemannianSpace>(), [](Parts parts, int step, double turn) {
        return Packed(
            RiemannianGaussian::Fit(JointSamples(parts, step, kMostSamples), kRidge).Turned(turn),
            3);
      }};
}

Model GaussianModel(int tensors, bool turning) {
  Model model{.fit = [tensors](Parts parts, int step, double turn) {
    return Packed(
        Gaussian::Fit(Transform(LeVectorMap(turn, tensors), JointMoments(parts, step)), kRidge),
        3 * tensors);
  }};
  if (turning) {
    model.space = std::make_shared<TurningGaussianSpace>(3 * tensors);
  } else {
    model.space =
        std::make_shared<GaussianSpace>(std::vector<GaussianBlock>{{.dimension = 3 * tensors}});
  }
  return model;
}

template <typename Component>
Model MixtureModel(const ThesisOptions& options, int turns) {
  const int tensors = options.tensors();
  auto space =
      std::make_shared<MixtureSpace<Component>>(MixtureLayout{.dimension = 3 * tensors,
                                                              .components = options.em.components,
                                                              .turns = turns,
                                                              .monte_carlo = options.monte_carlo});
  return {space, [space, em = options.em](Parts parts, int step, double turn) {
            EmOptions fitting = em;
            // Log-Euclidean vectors are sqrt(2) times as long as the field's coordinates.
            fitting.ridge = Component::kKind == Gaussian::kKind ? kRidge / 2 : kRidge;
            auto mixture =
                Mixture<Component>::Fit(JointSamples(parts, step, kMostSamples), fitting);
            if constexpr (Component::kKind == Gaussian::kKind) {
              for (Gaussian& component : mixture.components)
                component = component.Mapped(LeVectorMap(0, mixture.dimension / 3));
            }
            return space->Pack(mixture.Turned(turn));
          }};
}

// A mean or a Riemannian Gaussian is nearest to another when their axes agree, so for those the
// centre of mass already gives the result of an exhaustive search.
Model ChooseModel(const ThesisOptions& options) {
  if (options.mean_only) return MeanModel(options.metric);
  const bool sampled = options.is_mixture() || options.monte_carlo;
  const int turns = options.has_neighbours() ? 1 : options.turns;
  if (options.metric == Metric::kAffineInvariant) {
    return sampled ? MixtureModel<RiemannianGaussian>(options, turns) : RiemannianModel();
  }
  return sampled ? MixtureModel<Gaussian>(options, turns)
                 : GaussianModel(options.tensors(), turns > 1);
}

class Thesis : public Extractor {
 public:
  explicit Thesis(const ThesisOptions& options)
      : options_(options),
        model_(ChooseModel(options)),
        refits_(options.has_neighbours() ? options.turns : 1),
        space_(refits_ > 1 ? std::make_shared<OrbitSpace>(model_.space, refits_) : model_.space),
        border_(BorderReach(options.sigma_g, std::ranges::max(options.sigma_t))) {}

  const ModelSpace& space() const override { return *space_; }

  MinimumSize minimum_size() const override {
    // This many pixels must remain once the borders are cut. With the default scales, an image then
    // needs 64 x 64.
    constexpr int kInnerSide = 22;
    double reach = 0;
    for (std::size_t scale = 0; scale < options_.sigma_t.size(); ++scale) {
      for (const cv::Point offset : options_.Neighbours(scale, 0))
        reach = std::max(reach, cv::norm(offset));
    }
    return {.side = (2 * (border_ + static_cast<int>(std::ceil(reach)))) + kInnerSide,
            .way_out = "lower sigma_t or use multiscale"};
  }

  absl::StatusOr<std::vector<float>> Fit(const Raster& raster) const override {
    // Neighbours lie at whole pixels, so with them the stride thins the sites and not the field.
    const int step = options_.has_neighbours() ? options_.stride : 1;
    const std::vector<TensorField> fields = Fields(raster, options_.stride / step);
    const double axis = AxisOf(fields.front());
    std::vector<float> parameters;
    for (int refit = 0; refit < refits_; ++refit) {
      const double angle = axis + (refit * std::numbers::pi / refits_);
      std::vector<JointPart> parts;
      for (std::size_t scale = 0; scale < fields.size(); ++scale) {
        parts.push_back({.field = &fields[scale]});
        for (const cv::Point offset : options_.Neighbours(scale, angle))
          parts.push_back({.field = &fields[scale], .offset = offset});
      }
      std::ranges::copy(model_.fit(parts, step, -angle), std::back_inserter(parameters));
    }
    return parameters;
  }

 private:
  std::vector<TensorField> Fields(const Raster& raster, int stride) const {
    const GreyImage grey = ToGrey(raster);
    // Normalised convolution has no border effect to cut off.
    TensorOptions tensor{
        .sigma_g = options_.sigma_g, .stride = stride, .margin = raster.masked() ? 0 : border_};
    if (options_.standardise) {
      // An image with less contrast than this is flat, and scaling it would only amplify rounding.
      constexpr double kFlatDeviation = 1e-2;
      constexpr double kStandardDeviation = 50;
      cv::Scalar mean, deviation;
      cv::meanStdDev(AsMat(grey.samples), mean, deviation, raster.valid);
      if (deviation[0] > kFlatDeviation) tensor.gain = kStandardDeviation / deviation[0];
    }
    std::vector<TensorField> fields;
    for (const double sigma_t : options_.sigma_t) {
      tensor.sigma_t = sigma_t;
      fields.push_back(ComputeTensorField(grey, tensor));
    }
    return fields;
  }

  double AxisOf(const TensorField& field) const {
    if (options_.rotation == Rotation::kNone) return 0;
    if (options_.rotation == Rotation::kMode) return ModalOrientation(field);
    return CentreOfMass(std::array{JointPart{.field = &field}}, 1, options_.metric).orientation();
  }

  ThesisOptions options_;
  Model model_;
  int refits_;
  std::shared_ptr<const ModelSpace> space_;
  int border_;
};

}  // namespace

std::unique_ptr<Extractor> MakeThesisExtractor(const ThesisOptions& options) {
  return std::make_unique<Thesis>(options);
}

}  // namespace weft
