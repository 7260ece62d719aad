#include "core/image/scale.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <opencv2/imgproc.hpp>

#include "base/remedy.h"

namespace weft {
namespace {

// Floats that are meant for 0 to 1 stray a little after filtering or calibration.
constexpr double kUnitLow = -0.5, kUnitHigh = 1.5;

// Quantiles are taken from a grid of at most about this many pixels a side, to bound the cost.
constexpr int kSampleSide = 96;

// Returns the range that leaves out `tail` of the valid samples at each end, judged from an even
// sample of them.
std::optional<ValueRange> Extent(const Raster& raw, double tail) {
  const int step = 1 + static_cast<int>(std::sqrt(raw.pixels.total()) / kSampleSide),
            channels = raw.pixels.channels();
  std::vector<float> values;
  for (int y = 0; y < raw.height(); y += step) {
    for (int x = y / step % step; x < raw.width(); x += step) {
      if (raw.masked() && raw.valid.at<std::uint8_t>(y, x) == 0) continue;
      values.insert(values.end(), raw.pixels.ptr<float>(y, x),
                    raw.pixels.ptr<float>(y, x) + channels);
    }
  }
  if (values.empty()) return std::nullopt;
  const auto at = [&](std::ptrdiff_t rank) {
    std::ranges::nth_element(values, values.begin() + rank);
    return values[rank];
  };
  const auto skipped = static_cast<std::ptrdiff_t>(tail * static_cast<double>(values.size()));
  return ValueRange{.low = at(skipped), .high = at(std::ssize(values) - 1 - skipped)};
}

}  // namespace

// This share of the samples at each end is ignored, so that stray pixels cannot set the range.
constexpr double kIgnoredTail = 1e-3;

void RangeEvidence::Add(const Raster& raw, const ImageInfo& info) {
  if (info.kind == SampleKind::kShallow) return;
  const std::optional<ValueRange> extent = Extent(raw, kIgnoredTail);
  if (!extent) return;
  ++images_;
  floats_ &= info.kind == SampleKind::kFloat;
  low_ = std::min(low_, extent->low);
  high_ = std::max(high_, extent->high);
  if (info.kind == SampleKind::kDeclared) declared_ = std::max(declared_, info.full_range.high);
}

void RangeEvidence::Add(const RangeEvidence& other) {
  images_ += other.images_;
  floats_ &= other.floats_;
  low_ = std::min(low_, other.low_);
  high_ = std::max(high_, other.high_);
  declared_ = std::max(declared_, other.declared_);
}

ValueRange RangeEvidence::Choose() const {
  if (declared_ > 0 && declared_ >= high_) return {0, declared_};
  const double reach = std::max(high_, -low_);
  if (floats_ && low_ >= kUnitLow && high_ <= kUnitHigh && (reach == 0 || reach > 1.0 / 64))
    return {0, 1};
  double bits = 2 * std::ceil(std::log2(floats_ && reach < 64 ? reach : reach + 0.5) / 2);
  // Fewer images than this might all be dark, so they are given at least 12 bits.
  constexpr int kEnoughImages = 8;
  if (!floats_) bits = std::max(bits, images_ >= kEnoughImages ? 8.0 : 12.0);
  const double high = std::exp2(bits) - (bits >= 8 ? 1 : 0);
  return {.low = low_ < -high / 8 ? -high : 0, .high = high};
}

absl::StatusOr<ValueRange> RangeFor(const ImageInfo& info, const RangeEvidence& own,
                                    const ReadOptions& options) {
  if (!options.value_range || info.kind == SampleKind::kShallow) return info.full_range;
  const ValueRange& set = *options.value_range;
  // A range of counts is not meant for fractions, nor one of fractions for counts.
  if (info.kind == SampleKind::kFloat) {
    const bool fractions = !own.empty() && own.low_ >= kUnitLow && own.high_ <= kUnitHigh;
    return fractions && set.high >= 255 ? info.full_range : set;
  }
  if (set.high > kUnitHigh)
    return info.kind == SampleKind::kDeclared && info.full_range.high > set.high ? info.full_range
                                                                                 : set;
  if (info.kind == SampleKind::kDeclared || own.high_ == 0 || own.high_ > info.full_range.high / 8)
    return info.full_range;
  return InvalidArgument(
      "the samples are counts up to {}, which may or may not fill their bits, and value_range is "
      "{}; use a collection of their own",
      own.high_, set.ToText());
}

absl::StatusOr<Raster> ToStandardScale(Raster raw, const ValueRange& range) {
  // A sample is far outside the range when it is this many widths of the range beyond it.
  constexpr double kFar = 3;
  // This share of the samples at each end may lie anywhere.
  constexpr double kStrayShare = 0.01;
  const double width = range.high - range.low;
  if (raw.pixels.depth() == CV_8U && range.low == 0 && range.high == 255) return raw;
  if (const auto extent = raw.pixels.depth() == CV_8U ? std::nullopt : Extent(raw, kStrayShare);
      extent &&
      (extent->high > range.high + (kFar * width) || extent->low < range.low - (kFar * width))) {
    return Advise(InvalidArgument(
                      "the samples run from {:.6g} to {:.6g}, far outside value_range, which is {}",
                      extent->low, extent->high, range.ToText()),
                  remedy::kSetValueRange);
  }
  cv::Mat scaled;
  raw.pixels.convertTo(scaled, CV_32F, 255 / width, -255 * range.low / width);
  // A few stray values are let through, but not ones whose fourth power would overflow.
  constexpr double kLargest = 1e5;
  cv::Mat samples = scaled.reshape(1);
  cv::max(samples, -kLargest, samples);
  cv::min(samples, kLargest, samples);
  raw.pixels = scaled;
  return raw;
}

absl::StatusOr<Raster> ToCommonPixelSize(Raster raster, double size, const ReadOptions& options) {
  if (!options.pixel_size) return raster;
  if (size == 0) {
    return Advise(InvalidArgument("pixel_size is {} m, and this image's own is not known",
                                  *options.pixel_size),
                  remedy::kGivePixelSize);
  }
  const auto resized = [&](int length) {
    return std::llround(std::clamp(length * size / *options.pixel_size, 1.0, 1e9));
  };
  WEFT_RETURN_IF_ERROR(About(fmt::format("resampled to pixel_size={}", *options.pixel_size),
                             CheckPixelLimit(resized(raster.width()), resized(raster.height()))));
  const cv::Size target(cv::Size2l(resized(raster.width()), resized(raster.height())));
  if (target == raster.pixels.size()) return raster;
  // Neither method has a negative weight, so the resized mask can normalise the result.
  const int method = target.width < raster.width() ? cv::INTER_AREA : cv::INTER_LINEAR;
  Raster result;
  cv::Mat pixels;
  raster.pixels.convertTo(pixels, CV_32F);
  if (raster.masked()) pixels.setTo(0, raster.valid == 0);
  cv::resize(pixels, result.pixels, target, 0, 0, method);
  if (raster.masked()) {
    cv::Mat coverage, divisor;
    cv::Mat(raster.valid != 0).convertTo(coverage, CV_32F, 1.0 / 255);
    cv::resize(coverage, coverage, target, 0, 0, method);
    cv::merge(std::vector<cv::Mat>(pixels.channels(), cv::max(coverage, 0.5)), divisor);
    result.pixels /= divisor;
    result.valid = coverage >= 0.5;
  }
  if (raster.geo)
    result.geo = raster.geo->Resampled(
        {}, {1.0 * raster.width() / target.width, 1.0 * raster.height() / target.height});
  return result;
}

}  // namespace weft
