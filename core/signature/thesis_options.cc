#include "core/signature/thesis_options.h"

#include <algorithm>

namespace weft {
namespace {

constexpr int kMaxTensors = 32;
// This bounds the memory of one item in the index, at 4 MB.
constexpr double kMaxRowFloats = 1 << 20;

void ReadNeighbourhood(Settings& settings, ThesisOptions& options) {
  options.shape = settings.Choice<Shape>("neighbourhood", "cross",
                                         {{"none", Shape::kNone},
                                          {"couple", Shape::kCouple},
                                          {"half-cross", Shape::kHalfCross},
                                          {"cross", Shape::kCross},
                                          {"half-square", Shape::kHalfSquare},
                                          {"square", Shape::kSquare}});
  options.size = settings.Choice<int>("size", "3", {{"3", 3}, {"5", 5}, {"7", 7}, {"9", 9}});
  options.spacing = settings.Reals("spacing", {8}, 0, 64);
  if (options.spacing.size() != 1 && options.spacing.size() != options.sigma_t.size()) {
    settings.Fail(InvalidArgument("spacing needs one value, or one for each sigma_t"));
    options.spacing.resize(1);
  }
}

void ReadDistribution(Settings& settings, ThesisModel model, ThesisOptions& options) {
  constexpr int kMostForBic = 8;
  const auto components = settings.IntegerOrAuto(
      "components", model == ThesisModel::kMixture ? 3 : 1, 1, simd::kMaxComponents);
  options.em.choose_by_bic = !components;
  options.em.components =
      components ? *components
                 : settings.Integer("max_components", kMostForBic, 2, simd::kMaxComponents);
  if (options.rotation == Rotation::kExhaustive)
    options.turns = settings.Integer("angles", 24, 2, 180);
  if (settings.Choice<bool>("divergence", "deterministic",
                            {{"deterministic", false}, {"monte-carlo", true}})) {
    options.monte_carlo = {
        .samples = settings.Integer("samples", 1024, 16, 1 << 17),
        .seed = static_cast<std::uint64_t>(settings.Integer("seed", 0, 0, 1 << 30))};
  }
}

absl::Status CheckSize(const ThesisOptions& options) {
  if (options.tensors() > kMaxTensors) {
    return InvalidArgument(
        "that joins {} tensors, and the limit is {}; use fewer scales or a smaller neighbourhood",
        options.tensors(), kMaxTensors);
  }
  const double dimension = 3 * options.tensors();
  const double points = options.monte_carlo ? options.monte_carlo->samples : 8 * dimension;
  const double floats =
      options.em.components * dimension *
      ((points * (options.has_neighbours() ? options.turns : 1)) + (dimension * options.turns));
  if (floats <= kMaxRowFloats || !(options.is_mixture() || options.monte_carlo))
    return absl::OkStatus();
  return InvalidArgument(
      "each signature would need over 4 MB; lower components, angles or samples");
}

}  // namespace

ThesisOptions ThesisOptions::Read(Settings& settings, Metric metric, ThesisModel model) {
  ThesisOptions options{
      .metric = metric,
      .mean_only = model == ThesisModel::kMean,
      .sigma_g = settings.Real("sigma_g", 1.6, 0.3, 32),
      .sigma_t = model == ThesisModel::kJoint ? settings.Reals("sigma_t", {5.1}, 0.3, 64)
                                              : std::vector{settings.Real("sigma_t", 5.1, 0.3, 64)},
      .stride = settings.Integer("stride", 4, 1, 16),
      .standardise = settings.Flag("standardise", false),
      .rotation = settings.Choice<Rotation>("rotation", "centre",
                                            {{"none", Rotation::kNone},
                                             {"centre", Rotation::kCentre},
                                             {"mode", Rotation::kMode},
                                             {"exhaustive", Rotation::kExhaustive}})};
  if (model == ThesisModel::kJoint) ReadNeighbourhood(settings, options);
  if (model != ThesisModel::kMean) ReadDistribution(settings, model, options);
  settings.Fail(CheckSize(options));
  return options;
}

std::vector<cv::Point> ThesisOptions::Neighbours(std::size_t scale, double angle) const {
  const double apart = spacing[std::min(scale, spacing.size() - 1)];
  return weft::Neighbours(apart > 0 ? shape : Shape::kNone, size, apart, angle);
}

int ThesisOptions::tensors() const {
  std::size_t count = 0;
  for (std::size_t scale = 0; scale < sigma_t.size(); ++scale)
    count += 1 + Neighbours(scale, 0).size();
  return static_cast<int>(count);
}

}  // namespace weft
