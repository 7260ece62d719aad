#include "core/synthesis/field_synthesis.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include <opencv2/imgproc.hpp>

#include "core/signature/gaussian_space.h"
#include "core/synthesis/markov_field.h"
#include "core/tensor/joint_samples.h"

namespace weft {
namespace {

// The coarsest level is grown as many times as fit in this many sites.
constexpr int kSitesToTry = 8000;

cv::Size Shrunk(cv::Size size, int level) {
  return {((size.width - 1) >> level) + 1, ((size.height - 1) >> level) + 1};
}

// Returns the mean squared difference between sites `lag` apart, along the axis where it is larger.
double Variogram(const FieldMap& field, int lag) {
  // A grid of at most about this many sites a side is sampled, to bound the cost.
  constexpr int kSampleSide = 128;
  const int skip = 1 + static_cast<int>(std::sqrt(field.total()) / kSampleSide);
  double largest = 0;
  for (const cv::Point step : {cv::Point(lag, 0), cv::Point(0, lag)}) {
    double sum = 0, count = 0;
    for (int y = 0; y + step.y < field.rows; y += skip) {
      for (int x = 0; x + step.x < field.cols; x += skip) {
        const double gap = cv::norm(field(y, x) - field(cv::Point(x, y) + step), cv::NORM_L2SQR);
        if (std::isnan(gap)) continue;
        sum += gap;
        ++count;
      }
    }
    largest = std::max(largest, sum / std::max(count, 1.0));
  }
  return largest;
}

Moments MomentsOf(const FieldMap& map) {
  const TensorField field = FromMap(map);
  return JointMoments(std::array{JointPart{.field = &field}}, 1);
}

// Returns enough levels that adjacent sites at the coarsest are barely correlated, so that a small
// neighbourhood there spans the pattern. Both fields must keep some room.
int LevelsFor(const FieldMap& exemplar, cv::Size output) {
  constexpr int kLeastExemplar = 16, kLeastOutput = 6;
  // The variogram reaches this share of its limit when the correlation has fallen to 0.3.
  constexpr double kDecorrelated = 0.7;
  const double uncorrelated = 2 * MomentsOf(exemplar).covariance.trace();
  int top = 0;
  while (std::min(exemplar.cols, exemplar.rows) >> (top + 1) >= kLeastExemplar &&
         std::min(output.width, output.height) >> (top + 1) >= kLeastOutput &&
         Variogram(exemplar, 1 << top) < kDecorrelated * uncorrelated) {
    ++top;
  }
  return top + 1;
}

// Averages the tensors themselves, as a wider window would have.
FieldMap Smoothed(const FieldMap& field, double sigma) {
  cv::Mat4d sums(field.size());
  std::ranges::transform(field, sums.begin(), [](const cv::Vec3f& site) {
    if (!IsValid(site)) return cv::Vec4d();
    const Eigen::Matrix2d tensor = TensorAt(site).Exp();
    return cv::Vec4d(tensor(0, 0), tensor(0, 1), tensor(1, 1), 1);
  });
  cv::GaussianBlur(sums, sums, {}, sigma);
  FieldMap smoothed(field.size());
  std::ranges::transform(
      field, sums, smoothed.begin(), [](const cv::Vec3f& site, const cv::Vec4d& sum) {
        return IsValid(site) ? SiteOf(LogTensor::Of(
                                   Eigen::Matrix2d{{sum[0], sum[1]}, {sum[1], sum[2]}} / sum[3]))
                             : site;
      });
  return smoothed;
}

// Site (x, y) of the result is `source` at `place(x, y)`.
template <typename Place>
FieldMap Resampled(const FieldMap& source, cv::Size size, Place place) {
  FieldMap result(size);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) result(y, x) = source(place(y), place(x));
  }
  return result;
}

// A smooth field is learnt at every shift of a coarse grid. One with sharp edges, such as a drawn
// pattern, is tied to its grid, and is decimated.
ExampleLevel PyramidLevel(const FieldMap& field, int level, bool with_parent, double smoothing) {
  // A variogram below this share of the variance means that neighbours correlate above 0.85.
  constexpr double kSmoothVariogram = 0.3;
  const bool every_shift =
      level > 0 && Variogram(field, 1) < kSmoothVariogram * MomentsOf(field).covariance.trace();
  const auto at_level = [&](int i) {
    const FieldMap smooth =
        smoothing > 0 && i > 0 ? Smoothed(field, smoothing * std::sqrt(i)) : field;
    return every_shift
               ? smooth
               : Resampled(smooth, Shrunk(field.size(), i), [i](int at) { return at << i; });
  };
  return {{.field = at_level(level), .parent = with_parent ? at_level(level + 1) : FieldMap()},
          every_shift ? 1 << level : 1};
}

// A growing field can settle into one part of its model and never leave. The coarsest level is
// small, so it is grown several times, and the one that is most like the exemplar is kept.
void GrowBestOf(int tries, MarkovField& markov, const FieldMap& exemplar, FieldLevel& output,
                Random& random, Progress& progress) {
  FieldLevel attempt{.field = FieldMap(output.field.size())};
  double least = std::numeric_limits<double>::infinity();
  for (int i = 0; i < tries; ++i) {
    markov.Grow(attempt, random, progress);
    if (progress.cancelled()) return;
    const double divergence = tries == 1 ? 0 : FieldDivergence(attempt.field, exemplar);
    if (divergence < least) std::swap(attempt.field, output.field);
    least = std::min(least, divergence);
  }
}

}  // namespace

absl::StatusOr<FieldMap> SynthesiseField(const FieldMap& exemplar, cv::Size size,
                                         std::uint64_t seed, const FieldOptions& options,
                                         Progress& progress) {
  constexpr int kMaxTries = 8;
  const int levels = options.levels ? *options.levels : LevelsFor(exemplar, size);
  FieldMap coarser;
  for (int level = levels - 1; level >= 0; --level) {
    const bool top = coarser.empty(), biscale = options.biscale && !top;
    const ExampleLevel example = PyramidLevel(exemplar, level, biscale, options.smoothing);
    WEFT_ASSIGN_OR_RETURN(
        MarkovField markov,
        MarkovField::Learn(example, options.size.value_or(biscale ? 3 : 5), options, progress));

    const cv::Size sites = Shrunk(size, level);
    FieldLevel output{
        .field = top ? FieldMap(sites) : Resampled(coarser, sites, [](int at) { return at / 2; }),
        .parent = biscale ? coarser : FieldMap()};
    // With monoscale neighbourhoods the enlarged coarser field is a level's only link to it.
    const bool grow = options.grow && (top || biscale);
    // ICM takes out the grain that growing leaves. At a coarse level that grain is the texture.
    const int sweeps =
        grow && level > 0 && options.relaxation == Relaxation::kIcm ? 0 : options.sweeps;
    const int tries = !grow ? 0 : top ? std::clamp(kSitesToTry / sites.area(), 1, kMaxTries) : 1;
    progress.Begin(fmt::format("field level {} of {}", levels - level, levels),
                   sites.height * (sweeps + tries));
    Random random(seed, level);
    if (grow && top) GrowBestOf(tries, markov, example.field, output, random, progress);
    if (grow && !top) markov.Grow(output, random, progress);
    if (top && !grow) markov.Scatter(output, random);
    for (int sweep = 0; sweep < sweeps && !progress.cancelled(); ++sweep) {
      markov.Sweep(output, std::pow(options.cooling, sweep), random, progress);
    }
    WEFT_RETURN_IF_ERROR(progress.status());

    coarser = output.field;
  }
  return coarser;
}

double FieldDivergence(const FieldMap& a, const FieldMap& b) {
  // This gives a uniform field a model.
  constexpr double kRidge = 1e-3;
  const GaussianSpace space(std::vector{GaussianBlock{.dimension = 3}});
  const auto signature = [&](const FieldMap& field) {
    return space
        .FromParameters(space.Pack(
            std::array{Gaussian::Fit(Transform(LeVectorMap(0, 1), MomentsOf(field)), kRidge)}))
        .value();
  };
  return space.Divergence(signature(a).data(), signature(b).data());
}

}  // namespace weft
