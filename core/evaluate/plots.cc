#include "core/evaluate/plots.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <fmt/core.h>

namespace weft {
namespace {

constexpr std::string_view kBlue = "#2f6fce", kOrange = "#d9730d";

// The grey of the text can be read on both white and black.
std::string Svg(int width, int height, std::string_view title, const std::string& body) {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" role="img" aria-label="{2}" font-family="system-ui, sans-serif" font-size="12" fill="#7b7f86">{3}</svg>)",
      width, height, title, body);
}

// Keeps as many characters as fit the margin. A byte 10xxxxxx continues a character.
std::string Shortened(const std::string& label) {
  constexpr int kMostCharacters = 18;
  int characters = 0;
  const auto end = std::ranges::find_if(
      label, [&](char byte) { return (byte & 0xC0) != 0x80 && ++characters > kMostCharacters; });
  return end == label.end() ? label : std::string(label.begin(), end) + "…";
}

}  // namespace

std::string EscapedMarkup(std::string_view text) {
  std::string escaped = absl::StrReplaceAll(
      {text.data(), text.size()}, {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
  // An SVG file with a control character in it is not drawn at all.
  std::ranges::replace_if(escaped, absl::ascii_iscntrl, ' ');
  return escaped;
}

std::string PrecisionRecallPlot(const std::vector<RetrievalScores::Cutoff>& cutoffs) {
  // The axes take 430 x 200 of the picture, and the number of results is on a logarithmic scale.
  const double span = std::log(std::max(cutoffs.back().k, 2));
  const auto x = [&](int k) { return 50 + (430 * std::log(k) / span); };
  const auto y = [](double rate) { return 230 - (200 * rate); };
  std::string svg;
  for (int percent = 0; percent <= 100; percent += 25) {
    svg += fmt::format(
        R"(<line x1="50" x2="480" y1="{0}" y2="{0}" stroke="#8885"/><text x="44" y="{0}" dy="4" text-anchor="end">{1} %</text>)",
        y(percent / 100.0), percent);
  }
  std::string precision, recall;
  for (const auto& cutoff : cutoffs) {
    precision += fmt::format("{:.1f},{:.1f} ", x(cutoff.k), y(cutoff.precision));
    recall += fmt::format("{:.1f},{:.1f} ", x(cutoff.k), y(cutoff.recall));
    // Only round numbers get a tick.
    if (1000 % cutoff.k == 0)
      svg += fmt::format(R"(<text x="{:.1f}" y="248" text-anchor="middle">{}</text>)", x(cutoff.k),
                         cutoff.k);
  }
  const auto curve = [](const std::string& points, std::string_view colour, int left,
                        const char* name) {
    return fmt::format(
        R"(<polyline points="{0}" fill="none" stroke="{1}" stroke-width="2.5"/><text x="{2}" y="16" fill="{1}">— {3}</text>)",
        points, colour, left, name);
  };
  svg += curve(precision, kBlue, 50, "Precision") + curve(recall, kOrange, 140, "Recall") +
         R"(<text x="265" y="270" text-anchor="middle">Results</text>)";
  return Svg(500, 280, "Precision and recall against the number of results", svg);
}

std::string ConfusionPlot(const std::vector<std::string>& labels,
                          const std::vector<int>& confusion) {
  // The margin holds a shortened label, at eight pixels a character.
  constexpr int kMargin = 160, kCell = 28, kCaption = 24;
  const auto at = [](std::size_t index) { return kMargin + (kCell * static_cast<int>(index)); };
  const int side = at(labels.size());
  std::string svg;
  for (std::size_t row = 0; row < labels.size(); ++row) {
    svg += fmt::format(
        R"x(<text x="{0}" y="{1}" text-anchor="end">{2}</text><text transform="translate({1} {0}) rotate(-90)">{2}</text><path d="M{3} {4}H{5}M{4} {3}V{5}" stroke="#8883"/>)x",
        kMargin - 6, at(row) + 18, EscapedMarkup(Shortened(labels[row])), kMargin, at(row + 1),
        side);
    const auto counts = std::span(confusion).subspan(row * labels.size(), labels.size());
    const double total = std::max(std::reduce(counts.begin(), counts.end()), 1);
    for (std::size_t column = 0; column < labels.size(); ++column) {
      const double share = counts[column] / total;
      if (share < 0.005) continue;  // It would be shown as 0.
      // The root keeps rare mistakes visible.
      svg += fmt::format(
          R"(<rect x="{0}" y="{1}" width="{2}" height="{2}" fill="{3}" opacity="{4:.2f}"/><text x="{5}" y="{6}" text-anchor="middle"{7}>{8:.0f}</text>)",
          at(column), at(row), kCell, row == column ? kBlue : kOrange, std::sqrt(share),
          at(column) + (kCell / 2), at(row) + 18, share > 0.25 ? R"( fill="white")" : "",
          100 * share);
    }
  }
  svg += fmt::format(
      R"(<text y="{}">Each row is a true class: the percentage given each label.</text>)",
      side + 18);
  // The caption needs this much width.
  return Svg(std::max(side + 1, 380), side + kCaption, "Confusion matrix", svg);
}

}  // namespace weft
