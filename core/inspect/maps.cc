#include "core/inspect/maps.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <string>
#include <vector>

#include <fmt/core.h>
#include <opencv2/imgproc.hpp>

#include "core/image/encode.h"
#include "core/tensor/joint_samples.h"

namespace weft {
namespace {

const cv::Vec3b kPaper(255, 255, 255), kInk(40, 40, 40), kMissing(128, 128, 128);
// A picture is enlarged to at least this many pixels, so that its legend fits.
constexpr int kLeastSide = 480;

// A bar of 256 colours, with labels at even steps along it.
struct Legend {
  std::string title;
  cv::Mat3b colours;
  std::vector<std::string> ticks;
};

cv::Mat3b Ramp(cv::ColormapTypes map) {
  cv::Mat1b levels(1, 256);
  for (int i = 0; i < 256; ++i) levels(i) = i;
  cv::Mat3b colours;
  cv::applyColorMap(levels, colours, map);
  return colours;
}

// The legend is a circle of hues, since 0 and 180 degrees are one direction.
const Legend& DirectionLegend() {
  static const Legend kLegend = [] {
    cv::Mat3b colours(1, 256);
    for (int i = 0; i < 256; ++i) colours(i) = cv::Vec3b(i, 215, 235);
    cv::cvtColor(colours, colours, cv::COLOR_HSV2BGR_FULL);
    return Legend{"Direction, degrees anticlockwise from horizontal",
                  colours,
                  {"0", "45", "90", "135", "180"}};
  }();
  return kLegend;
}

const cv::Vec3b& ColourAt(const Legend& legend, double share) {
  return legend.colours(cv::saturate_cast<std::uint8_t>(255 * share));
}

// `anchor` is 0 to start at `at`, 0.5 to centre on it, and 1 to end there.
void Write(cv::Mat3b& page, const std::string& text, cv::Point at, double anchor, double scale) {
  const int thickness = std::max(1, static_cast<int>(scale)), font = cv::FONT_HERSHEY_SIMPLEX;
  at.x -=
      static_cast<int>(anchor * cv::getTextSize(text, font, 0.5 * scale, thickness, nullptr).width);
  cv::putText(page, text, at, font, 0.5 * scale, kInk, thickness, cv::LINE_AA);
}

// A small picture is enlarged by a whole factor.
cv::Size DisplaySize(cv::Size size) {
  return size * std::max(1, (kLeastSide - 1) / std::max(size.width, size.height) + 1);
}

cv::Mat3b WithLegend(const cv::Mat3b& picture, const Legend& legend) {
  const cv::Size size = DisplaySize(picture.size());
  const double scale = std::clamp(size.width / 700.0, 1.0, 4.0);
  const auto units = [&](int length) { return static_cast<int>(length * scale); };
  const int margin = units(24), width = std::max(size.width, kLeastSide),
            bottom = margin + size.height;
  cv::Mat3b page(bottom + units(84), width + (2 * margin), kPaper);
  cv::resize(picture, page({{margin + ((width - size.width) / 2), margin}, size}), size, 0, 0,
             cv::INTER_NEAREST);
  cv::resize(legend.colours, page({margin, bottom + units(10), width, units(16)}),
             {width, units(16)}, 0, 0, cv::INTER_NEAREST);
  for (int i = 0, last = static_cast<int>(legend.ticks.size()) - 1; i <= last; ++i) {
    const int x = margin + ((width - 1) * i / last);
    cv::line(page, {x, bottom + units(26)}, {x, bottom + units(30)}, kInk, units(1));
    Write(page, legend.ticks[i], {x, bottom + units(46)},
          i == 0      ? 0.2
          : i == last ? 0.8
                      : 0.5,
          scale);
  }
  Write(page, legend.title, {page.cols / 2, bottom + units(70)}, 0.5, scale);
  return page;
}

cv::Mat3b Coloured(const FieldMap& field,
                   const std::function<cv::Vec3b(const LogTensor&)>& colour) {
  cv::Mat3b picture(field.size());
  std::ranges::transform(field, picture.begin(), [&](const cv::Vec3f& site) {
    return IsValid(site) ? colour(TensorAt(site)) : kMissing;
  });
  return picture;
}

double LogEnergy(const LogTensor& tensor) {
  return tensor.t + std::log(2 * std::cosh(std::abs(tensor.z)));
}

}  // namespace

double TextureDirection(const LogTensor& tensor) {
  return std::fmod(270 - (tensor.orientation() * 180 / std::numbers::pi), 180);
}

cv::Mat3b OrientationColours(const FieldMap& field) {
  return Coloured(field, [](const LogTensor& tensor) {
    const double strength = std::min(2 * tensor.coherence(), 1.0);
    return (ColourAt(DirectionLegend(), TextureDirection(tensor) / 180) * strength) +
           (kPaper * (1 - strength));
  });
}

cv::Mat3b OrientationMap(const FieldMap& field) {
  Legend legend = DirectionLegend();
  legend.title = "Direction, degrees anticlockwise; paler where it is weak";
  return WithLegend(OrientationColours(field), legend);
}

cv::Mat3b CoherenceMap(const FieldMap& field) {
  const Legend legend{"Coherence: 0 has no direction, 1 has only one",
                      Ramp(cv::COLORMAP_VIRIDIS),
                      {"0", "0.25", "0.5", "0.75", "1"}};
  return WithLegend(
      Coloured(field,
               [&](const LogTensor& tensor) { return ColourAt(legend, tensor.coherence()); }),
      legend);
}

cv::Mat3b EnergyMap(const FieldMap& field) {
  double low = INFINITY, high = -INFINITY;
  for (const cv::Vec3f& site : field) {
    if (!IsValid(site)) continue;
    const double energy = LogEnergy(TensorAt(site));
    low = std::min(low, energy);
    high = std::max(high, energy);
  }
  // A field of constant energy still needs a scale to divide by.
  constexpr double kMinLogSpan = 0.1;
  const double span = std::max(high - low, kMinLogSpan);
  Legend legend{"Energy: mean squared gradient, on a log scale", Ramp(cv::COLORMAP_MAGMA)};
  for (int i = 0; i <= 4; ++i) {
    const double energy = std::exp(low + (span * i / 4));
    legend.ticks.push_back(energy < 100 ? fmt::format("{:.2g}", energy)
                                        : fmt::format("{:.0f}", energy));
  }
  return WithLegend(Coloured(field,
                             [&](const LogTensor& tensor) {
                               return ColourAt(legend, (LogEnergy(tensor) - low) / span);
                             }),
                    legend);
}

cv::Mat3b EllipsePlot(const FieldMap& field, const Raster& image) {
  // These are in pixels, except for the number of ellipses along the longer side.
  constexpr int kLongest = 1600, kLeastCell = 22, kMostCells = 48;
  cv::Mat3b picture =
      ForDisplay(image, DisplaySize(FitWithin(image.pixels.size(), kLongest))) * 0.7;
  const int cell = std::max(kLeastCell, std::max(picture.cols, picture.rows) / kMostCells);
  for (int y = ((picture.rows % cell) + cell) / 2; y < picture.rows; y += cell) {
    for (int x = ((picture.cols % cell) + cell) / 2; x < picture.cols; x += cell) {
      const cv::Vec3f& site = field(y * field.rows / picture.rows, x * field.cols / picture.cols);
      if (!IsValid(site)) continue;
      // The axes are in the ratio of the square roots of the eigenvalues, with the long one along
      // the texture.
      const LogTensor tensor = TensorAt(site);
      const double direction = TextureDirection(tensor), length = 0.85 * cell;
      const cv::RotatedRect shape(cv::Point(x, y),
                                  cv::Size2d(length, length * std::exp(-std::abs(tensor.z))),
                                  static_cast<float>(-direction));
      cv::ellipse(picture, shape, kInk, 4, cv::LINE_AA);
      cv::ellipse(picture, shape, ColourAt(DirectionLegend(), direction / 180), 2, cv::LINE_AA);
    }
  }
  return WithLegend(picture, DirectionLegend());
}

cv::Mat3b DirectionHistogram(const FieldMap& field) {
  // These are the number of bars, and in pixels a bar's width, the plot's height and its top
  // margin.
  constexpr int kBins = 60, kBar = 10, kHeight = 300, kTop = 24;
  std::vector<double> shares = OrientationHistogram(FromMap(field), kBins);
  // This goes from the gradient's angle with y down, to the texture's with y up.
  std::ranges::reverse(shares);
  const double highest = std::max(std::ranges::max(shares), 1e-3);
  cv::Mat3b plot(kHeight, kBins * kBar, kPaper);
  for (int bin = 0; bin < kBins; ++bin) {
    const int height = static_cast<int>((kHeight - kTop) * shares[bin] / highest);
    plot({bin * kBar, kHeight - height, kBar - 1, height}) =
        ColourAt(DirectionLegend(), (bin + 0.5) / kBins);
  }
  cv::line(plot, {0, kTop}, {plot.cols, kTop}, kMissing);
  Write(plot,
        fmt::format("{:.1f} % of the image in one bar of {} degrees", 100 * highest, 180 / kBins),
        {0, kTop - 8}, 0, 1);
  return WithLegend(plot, DirectionLegend());
}

}  // namespace weft
