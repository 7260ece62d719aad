#include "core/signature/subband_models.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include <boost/math/special_functions/erf.hpp>

#include "core/signature/gaussian_space.h"
#include "core/signature/mixture_space.h"
#include "core/simd/powers.h"

namespace weft {
namespace {

// This floor is well under the noise of rounding to 8 bits. It gives a flat area a logarithm and a
// covariance.
constexpr float kFloor = 0.05F;
constexpr double kRidge = kFloor * kFloor;
// The iterative fits use at most this many neighbourhoods, which bounds their time.
constexpr int kMostSamples = 4096;

using PlaneList = std::vector<const simd::Planes*>;

// Signed models see the real and the imaginary parts as more samples of one distribution.
PlaneList SignedParts(const SubbandView& view) {
  PlaneList parts;
  for (const Subband& subband : view.subbands) {
    parts.push_back(&subband.real);
    if (!subband.imaginary.empty()) parts.push_back(&subband.imaginary);
  }
  return parts;
}

// Returns the logs of the magnitudes that a marginal describes, which are those of each signed
// part, or of each coefficient.
std::vector<simd::Planes> LogsOf(const SubbandView& view, Marginal marginal) {
  std::vector<simd::Planes> logs;
  const auto add = [&](const simd::Planes& re, const simd::Planes* im) {
    simd::Planes& out = logs.emplace_back(simd::Planes::Uninitialised(re.rows(), re.columns()));
    for (int y = 0; y < re.rows(); ++y)
      simd::LogMagnitudes(re[y], im == nullptr ? nullptr : (*im)[y], kFloor, re.columns(), out[y]);
  };
  if (marginal == Marginal::kGaussian) {
    for (const simd::Planes* part : SignedParts(view)) add(*part, nullptr);
  } else {
    for (const Subband& subband : view.subbands)
      add(subband.real, subband.imaginary.empty() ? nullptr : &subband.imaginary);
  }
  return logs;
}

GeneralisedGamma FitMarginal(const std::vector<simd::Planes>& logs, const cv::Mat1b& valid,
                             Marginal marginal) {
  simd::Planes kept = simd::Planes::Uninitialised(
      1, static_cast<int>(logs.size()) * logs[0].rows() * logs[0].columns());
  float* end = kept[0];
  for (const simd::Planes& plane : logs) {
    for (int y = 0; y < plane.rows(); ++y) {
      if (valid.empty()) end = std::copy_n(plane[y], plane.columns(), end);
      for (int x = 0; !valid.empty() && x < plane.columns(); ++x) {
        if (valid(y, x) != 0) *end++ = plane[y][x];
      }
    }
  }
  return GeneralisedGamma::Fit(marginal, kept[0], static_cast<int>(end - kept[0]));
}

// Calls `visit(rows, count, y)` for each row of neighbourhoods, whose centres start at (1, y).
template <typename Visit>
void ForEachNeighbourhoodRow(const PlaneList& planes, Visit visit) {
  std::array<const float*, kSubbandNeighbourhood> rows{};
  for (const simd::Planes* plane : planes) {
    for (int y = 1; y + 1 < plane->rows(); ++y) {
      for (int i = 0; i < kSubbandNeighbourhood; ++i) rows[i] = (*plane)[y - 1 + (i / 3)] + (i % 3);
      visit(rows, plane->columns() - 2, y);
    }
  }
}

// Fits a Gaussian with mean 0, which is the mean that detail coefficients have.
Gaussian NeighbourhoodGaussian(const PlaneList& planes, const cv::Mat1b& valid, double ridge) {
  // This share of the total variance keeps the covariance well conditioned at any scale.
  constexpr double kRelativeRidge = 1e-5;
  MomentAccumulator accumulator(kSubbandNeighbourhood);
  simd::Planes weights(1, planes[0]->columns());
  ForEachNeighbourhoodRow(planes, [&](const auto& rows, int count, int y) {
    for (int x = 0; !valid.empty() && x < count; ++x) weights[0][x] = valid(y, x + 1) != 0 ? 1 : 0;
    accumulator.Add(rows, count, valid.empty() ? nullptr : weights[0]);
  });
  Moments moments = accumulator.Finish();
  moments.mean.setZero();
  return Gaussian::Fit(moments, ridge + (kRelativeRidge * moments.covariance.trace()));
}

simd::Planes NeighbourhoodSamples(const PlaneList& planes, const cv::Mat1b& valid) {
  const auto counts = [&](int x, int y) { return valid.empty() || valid(y, x + 1) != 0; };
  std::int64_t total = 0, seen = 0;
  ForEachNeighbourhoodRow(planes, [&](const auto&, int count, int y) {
    for (int x = 0; x < count; ++x) total += counts(x, y) ? 1 : 0;
  });
  const std::int64_t wanted = std::min<std::int64_t>(total, kMostSamples);
  simd::Planes samples(kSubbandNeighbourhood, static_cast<int>(std::max<std::int64_t>(wanted, 1)));
  int taken = 0;
  ForEachNeighbourhoodRow(planes, [&](const auto& rows, int count, int y) {
    for (int x = 0; x < count; ++x) {
      if (!counts(x, y) || ++seen * wanted < (taken + 1) * total) continue;
      for (int d = 0; d < kSubbandNeighbourhood; ++d) samples[d][taken] = rows[d][x];
      ++taken;
    }
  });
  return samples;
}

// Replaces each log magnitude by the normal quantile of its place in `model`.
void Gaussianise(const GeneralisedGamma& model, const PlaneList& signs,
                 std::vector<simd::Planes>& logs) {
  constexpr int kKnots = 65;
  // The knots run from the floor to far above any coefficient of 8-bit data.
  constexpr float kStep = 0.2F;
  // A probability of 0 or 1 would have an infinite quantile.
  constexpr double kMinTail = 1e-6;
  const float first = std::log(kFloor);
  std::array<float, kKnots + 1> table{};
  for (int k = 0; k <= kKnots; ++k) {
    const double place =
        std::clamp(model.Cdf(first + (static_cast<float>(k) * kStep)), kMinTail, 1 - kMinTail);
    table[k] = static_cast<float>(std::numbers::sqrt2 *
                                  boost::math::erf_inv(signs.empty() ? (2 * place) - 1 : place));
  }
  for (std::size_t i = 0; i < logs.size(); ++i) {
    for (int y = 0; y < logs[i].rows(); ++y) {
      simd::LookUp(logs[i][y], signs.empty() ? nullptr : (*signs[i])[y], logs[i].columns(),
                   table.data(), table.size(), first, kStep, logs[i][y]);
    }
  }
}

std::shared_ptr<GaussianSpace> NeighbourhoodSpace() {
  return std::make_shared<GaussianSpace>(
      std::vector{GaussianBlock{.dimension = kSubbandNeighbourhood}});
}

}  // namespace

SubbandModel MarginalModel(Marginal marginal) {
  return {std::make_shared<MarginalSpace>(marginal, 1), [marginal](const SubbandView& view) {
            return MarginalSpace::Pack(FitMarginal(LogsOf(view, marginal), view.valid, marginal));
          }};
}

SubbandModel CopulaModel(Marginal marginal, double marginal_weight) {
  // The values are standard normal, so this is small beside their variance of 1.
  constexpr double kNormalRidge = 1e-3;
  const auto dependence = NeighbourhoodSpace();
  const auto fit = [marginal, dependence](const SubbandView& view) {
    std::vector<simd::Planes> logs = LogsOf(view, marginal);
    const GeneralisedGamma model = FitMarginal(logs, view.valid, marginal);
    Gaussianise(model, marginal == Marginal::kGaussian ? SignedParts(view) : PlaneList(), logs);
    PlaneList normals;
    for (const simd::Planes& plane : logs) normals.push_back(&plane);
    const Gaussian joint = NeighbourhoodGaussian(normals, view.valid, kNormalRidge);
    const Eigen::MatrixXd to_correlation =
        joint.covariance.diagonal().cwiseSqrt().cwiseInverse().asDiagonal();
    std::vector<float> parameters = MarginalSpace::Pack(model);
    std::ranges::copy(dependence->Pack(std::array{joint.Mapped(to_correlation)}),
                      std::back_inserter(parameters));
    return parameters;
  };
  return {std::make_shared<ProductSpace>(std::vector<std::shared_ptr<const ModelSpace>>{
              std::make_shared<MarginalSpace>(marginal, marginal_weight), dependence}),
          fit};
}

SubbandModel MultivariateGaussianModel() {
  const auto space = NeighbourhoodSpace();
  return {space, [space](const SubbandView& view) {
            return space->Pack(
                std::array{NeighbourhoodGaussian(SignedParts(view), view.valid, kRidge)});
          }};
}

SubbandModel GaussianMixtureModel(int components) {
  const auto space = std::make_shared<MixtureSpace<Gaussian>>(
      MixtureLayout{.dimension = kSubbandNeighbourhood, .components = components});
  return {space, [space, components](const SubbandView& view) {
            // Subbands are mixtures of scales and not of means, so that is how EM starts.
            const EmOptions options{.components = components,
                                    .ridge = kRidge,
                                    .max_iterations = 10,
                                    .tolerance = 0,
                                    .centred = true};
            return space->Pack(Mixture<Gaussian>::Fit(
                {.points = NeighbourhoodSamples(SignedParts(view), view.valid)}, options));
          }};
}

SubbandModel EllipticalModel(Profile profile) {
  const auto space = std::make_shared<EllipticalSpace>(profile, kSubbandNeighbourhood);
  return {space, [space, profile](const SubbandView& view) {
            return space->Pack(Elliptical::Fit(
                profile, NeighbourhoodSamples(SignedParts(view), view.valid), kRidge));
          }};
}

}  // namespace weft
