#include "core/synthesis/pixel_synthesis.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <opencv2/imgproc.hpp>

#include "core/signature/family.h"
#include "core/synthesis/field_synthesis.h"
#include "core/synthesis/patch_match.h"

namespace weft {
namespace {

// To follow a field, the exemplar is turned in steps of 10 degrees.
constexpr int kTurns = 36;
// The largest patches have this many pixels between their samples.
constexpr int kMaxStride = 16;
// The seams are improved this many times at each size of patch.
constexpr int kRounds = 3;
constexpr std::int64_t kMaxExemplar = 4096 * 4096;
// The turned copies take memory as the square of the diagonal. This is the diagonal of 512 x 512.
constexpr int kMaxTurnedDiagonal = 725;

// The largest patches span three eighths of the exemplar, or less if its mask leaves them no room.
absl::StatusOr<int> TopStride(const Raster& exemplar, cv::Size output) {
  int stride = std::clamp(
      std::min({exemplar.width(), exemplar.height(), output.width, output.height}) * 3 / 64, 1,
      kMaxStride);
  if (!exemplar.masked()) return stride;
  const cv::Mat4b blank(exemplar.pixels.size(), cv::Vec4b());
  const auto places = [&] {
    return std::ssize(PatchSource(blank, exemplar.valid, stride).corners());
  };
  while (stride > 1 && places() < ValidPixels(exemplar) / 5) stride = (stride + 1) / 2;
  if (places() == 0)
    return InvalidArgument("the exemplar needs a valid square of at least {0} x {0}",
                           simd::kPatchSide);
  return stride;
}

FieldMap CoarseField(const Raster& raster, double sigma_t, int stride) {
  return ToMap(
      ComputeTensorField(ToGrey(raster), {.sigma_g = 1, .sigma_t = sigma_t, .stride = stride}));
}

// Synthesises a field of energy and direction, a little finer than the largest patches. It settles
// what goes where over distances that no patch spans.
absl::StatusOr<PatchGuide> SynthesisedGuide(const Raster& exemplar, cv::Size canvas, int top_stride,
                                            std::uint64_t seed, Progress& progress) {
  const int stride = std::max(top_stride * 3 / 2, 2);
  PatchGuide guide{.exemplar = CoarseField(exemplar, 1.5 * top_stride, stride), .markup = 0.3F};
  const cv::Size sites((canvas.width + stride - 1) / stride, (canvas.height + stride - 1) / stride);
  const absl::StatusOr<FieldMap> field = SynthesiseField(
      guide.exemplar, sites, seed,
      {.size = 3, .levels = 1, .components = 4, .states = 128, .sweeps = 0}, progress);
  WEFT_RETURN_IF_ERROR(progress.status());
  if (!field.ok()) return PatchGuide{};  // A sliver of an exemplar has no layout to learn.
  guide.output = *field;
  cv::patchNaNs(guide.exemplar);
  return guide;
}

// Only orientations are compared, since the user's field may be on any scale of energy. Where it
// has no clear direction, any will do.
PatchGuide FollowedGuide(const Raster& copies, const FieldMap& follow) {
  PatchGuide guide{
      .exemplar = CoarseField(copies, 4, 2), .output = follow.clone(), .penalty = 4000};
  for (cv::Mat3f* map : {&guide.exemplar, &guide.output}) {
    for (cv::Vec3f& site : *map) {
      const LogTensor tensor = IsValid(site) ? TensorAt(site) : LogTensor{};
      const double length = map == &guide.output ? std::min(4 * tensor.coherence(), 1.0) : 1;
      site = SiteOf({.z = std::polar(length, std::arg(tensor.z))});
    }
  }
  return guide;
}

Raster Mirrored(const Raster& raster, int margin) {
  Raster padded{.valid = raster.valid};
  cv::copyMakeBorder(raster.pixels, padded.pixels, margin, margin, margin, margin,
                     cv::BORDER_REFLECT_101 | cv::BORDER_ISOLATED);
  return padded;
}

cv::Mat Inset(cv::Size size, int margin) {
  cv::Mat1b inside = cv::Mat1b::zeros(size);
  inside({margin, margin, size.width - (2 * margin), size.height - (2 * margin)}) = 1;
  return inside;
}

cv::Mat BlurredOnTorus(const cv::Mat& picture, double sigma) {
  const int margin = static_cast<int>(std::ceil(3 * sigma));
  cv::Mat padded;
  cv::copyMakeBorder(picture, padded, margin, margin, margin, margin, cv::BORDER_WRAP);
  cv::GaussianBlur(padded, padded, {(2 * margin) + 1, (2 * margin) + 1}, sigma);
  return padded({{margin, margin}, picture.size()});
}

// Detail changes from patch to patch within a few pixels, so it stays sharp. Shading is smoothed
// across the seams, so no step shows. Far from a seam the two add up to the exemplar again.
cv::Mat Blend(const Raster& exemplar, const PatchLayout& layout) {
  constexpr double kSigma = 2;
  const cv::Mat pixels = Filled(exemplar);
  cv::Mat shading;
  const int side = (2 * static_cast<int>(std::ceil(3 * kSigma))) + 1;
  cv::GaussianBlur(pixels, shading, {side, side}, kSigma);
  return layout.Compose(pixels - shading) + BlurredOnTorus(layout.Compose(pixels), kSigma);
}

absl::StatusOr<cv::Mat> SynthesiseOnce(const Raster& exemplar, cv::Size size, std::uint64_t seed,
                                       const PixelOptions& options, Progress& progress) {
  const bool following = !options.follow.empty();
  const Raster trimmed = Trim(exemplar);
  if (std::min(trimmed.width(), trimmed.height()) < 2 * simd::kPatchSide) {
    return InvalidArgument("the exemplar is {0} x {1}, and needs {2} x {2}", trimmed.width(),
                           trimmed.height(), 2 * simd::kPatchSide);
  }
  if (following ? std::hypot(trimmed.width(), trimmed.height()) > kMaxTurnedDiagonal
                : std::cmp_greater(trimmed.pixels.total(), kMaxExemplar)) {
    return InvalidArgument(
        "the exemplar is {} x {}, and the limit {}; choose a region of it", trimmed.width(),
        trimmed.height(),
        following
            ? fmt::format("for following a field is a diagonal of {} pixels", kMaxTurnedDiagonal)
            : fmt::format("is {} pixels", kMaxExemplar));
  }
  WEFT_ASSIGN_OR_RETURN(int stride, TopStride(trimmed, size));
  // Larger patches could not bend with the field.
  constexpr int kMaxFollowingStride = 3;
  if (following) stride = std::min(stride, kMaxFollowingStride);
  // Unless the picture is to be tileable, a margin takes the joins of the torus, and is cut off.
  const cv::Size canvas =
      options.tileable ? size : size + (cv::Size(1, 1) * simd::kPatchSide * stride);
  // Only the middle half of a patch is shown. A mirrored margin lets the rest hang over the edge,
  // or the exemplar's outer parts would never be used.
  const int margin = following || trimmed.masked() ? 0 : stride * 2;
  const Raster stock = following ? TurnedCopies(trimmed, kTurns) : Mirrored(trimmed, margin);
  PatchGuide guide;
  if (following) {
    FieldMap stretched;
    cv::resize(options.follow, stretched, size, 0, 0, cv::INTER_NEAREST);
    cv::copyMakeBorder(stretched, stretched, 0, canvas.height - size.height, 0,
                       canvas.width - size.width, cv::BORDER_REPLICATE);
    guide = FollowedGuide(stock, stretched);
  } else {
    WEFT_ASSIGN_OR_RETURN(guide, SynthesisedGuide(stock, canvas, stride, seed, progress));
  }

  const cv::Mat4b features = PatchFeatures(stock);
  constexpr int kMaxCopiedPercent = 15;
  // No copied piece may grow past that share. With what blending and finer patches add to it, it
  // stays well under a quarter.
  const int most_copied = static_cast<int>(
      std::min<std::int64_t>(ValidPixels(trimmed), size.area()) * kMaxCopiedPercent / 100);
  // The largest patches decide the layout, so they search more widely than finer ones.
  constexpr int kTopGuesses = 512;
  constexpr int kFineGuesses = 32;
  const auto step = [&] { return stride * simd::kPatchSide / 2; };
  PatchLayout layout(canvas, step());
  for (bool top = true;; top = false) {
    const PatchSource source(
        features,
        margin > 0 ? Inset(features.size(), std::max(margin - step() + 2, 0)) : stock.valid,
        stride);
    if (source.corners().empty())
      return InvalidArgument("the exemplar's valid part is too thin to take patches from");
    PatchMatch match(source, guide, layout, most_copied, Random(seed, stride).Bits());
    progress.Begin(fmt::format("patches of {} pixels", source.side()),
                   layout.grid().height * (kRounds + (top ? 1 : 0)));
    if (top) match.Grow(progress);
    for (int round = 0; round < kRounds; ++round)
      match.Improve(top ? kTopGuesses : kFineGuesses, progress);
    WEFT_RETURN_IF_ERROR(progress.status());
    if (stride == 1) break;
    stride /= 2;
    layout = layout.Refined(step());
    if (!following) guide = {};
  }
  return cv::Mat(Blend(stock, layout)({{}, size}));
}

}  // namespace

absl::StatusOr<cv::Mat> SynthesisePixels(const Raster& exemplar, cv::Size size, std::uint64_t seed,
                                         const PixelOptions& options, Progress& progress) {
  // A small picture has few patches, and can by chance miss part of what makes the texture. It is
  // also quick to make, so several are, and the one nearest to the exemplar is kept.
  constexpr int kPixelsToTry = 2 * 512 * 512, kMostTries = 6;
  const int tries = options.follow.empty() ? std::min(kPixelsToTry / size.area(), kMostTries) : 1;
  WEFT_ASSIGN_OR_RETURN(const SignatureFamily family,
                        SignatureFamily::Create({.preset = "multiscale"}));
  if (tries <= 1 || std::min(size.width, size.height) < family.minimum_side())
    return SynthesiseOnce(exemplar, size, seed, options, progress);
  const absl::StatusOr<Signature> wanted = family.Extract(exemplar);
  // An exemplar may be large enough for patches, and yet too small for a signature.
  if (!wanted.ok()) return SynthesiseOnce(exemplar, size, seed, options, progress);
  std::vector<absl::StatusOr<cv::Mat>> pictures(tries);
  std::vector<double> divergences(tries, std::numeric_limits<double>::infinity());
  WEFT_RETURN_IF_ERROR(progress.ForEach("making candidates", tries, [&](std::size_t i) {
    Progress step = progress.Within();
    pictures[i] = SynthesiseOnce(exemplar, size, Random(seed, i).Bits(), options, step);
    if (pictures[i].ok())
      divergences[i] = family.space().Divergence(
          family.Extract({.pixels = *pictures[i]}).value().data(), wanted->data());
  }));
  return pictures[std::ranges::min_element(divergences) - divergences.begin()];
}

}  // namespace weft
