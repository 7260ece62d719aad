#include "core/evaluate/report.h"

#include <array>
#include <cmath>
#include <numeric>

#include <absl/strings/str_replace.h>

namespace weft {
namespace {

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --ink: #2f6fce; --warm: #d9730d; --faint: #8885 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem } h1, p { overflow-wrap: anywhere } .note { opacity: .75 }
.figures { display: flex; flex-wrap: wrap; gap: 1rem 2.5rem; margin: 1rem 0 }
.figures b { display: block; font-size: 1.6rem }
.scroll { overflow-x: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .7rem; text-align: right; white-space: nowrap } tr > :first-child { text-align: left }
.classes tr { border-bottom: 1px solid var(--faint) } .classes td:nth-child(n+3) { min-width: 8rem }
.matrix td { padding: 0; min-width: 1.9rem; height: 1.7rem; text-align: center; font-size: .8rem; border: 1px solid var(--faint) }
.matrix th { font-weight: normal } .matrix thead th { writing-mode: sideways-lr; text-align: left; padding: .5rem 0 }
svg { max-width: 36rem; font-size: 12px } svg text { fill: currentColor } svg line { stroke: var(--faint) }
polyline { fill: none; stroke-width: 2.5 }
</style>
)";

std::string Escaped(std::string_view text) {
  return absl::StrReplaceAll({text.data(), text.size()},
                             {{"&", "&amp;"}, {"<", "&lt;"}, {">", "&gt;"}, {"\"", "&quot;"}});
}

std::string Percent(double rate) { return fmt::format("{:.1f} %", 100 * rate); }
std::string Percent(const Spread& rate) {
  return fmt::format("{:.1f} ± {:.1f} %", 100 * rate.mean, 100 * rate.deviation);
}

std::string Figure(std::string_view name, const std::string& value) {
  return fmt::format("<div><b>{}</b>{}</div>", value, name);
}

// A table cell with a bar behind its text.
std::string Bar(double rate, const std::string& text) {
  return fmt::format(
      R"x(<td style="background: linear-gradient(90deg, #2f6fce44 {0:.1f}%, transparent {0:.1f}%)">{1})x",
      100 * rate, text);
}

std::string PrecisionRecallPlot(const std::vector<RetrievalScores::Cutoff>& cutoffs) {
  const double span = std::log(std::max(cutoffs.back().k, 2));
  const auto x = [&](int k) { return 50 + (430 * std::log(k) / span); };
  const auto y = [](double rate) { return 230 - (200 * rate); };
  std::string svg =
      R"(<svg viewBox="0 0 500 280" role="img" aria-label="Precision and recall against the number of results">)";
  for (int percent = 0; percent <= 100; percent += 25) {
    svg += fmt::format(
        R"(<line x1="50" x2="480" y1="{0}" y2="{0}"/><text x="44" y="{0}" dy="4" text-anchor="end">{1} %</text>)",
        y(percent / 100.0), percent);
  }
  std::string precision, recall;
  for (const auto& cutoff : cutoffs) {
    precision += fmt::format("{:.1f},{:.1f} ", x(cutoff.k), y(cutoff.precision));
    recall += fmt::format("{:.1f},{:.1f} ", x(cutoff.k), y(cutoff.recall));
    if (1000 % cutoff.k == 0)
      svg += fmt::format(R"(<text x="{:.1f}" y="248" text-anchor="middle">{}</text>)", x(cutoff.k),
                         cutoff.k);
  }
  return svg +
         fmt::format(
             R"x(<polyline points="{}" stroke="var(--ink)"/><polyline points="{}" stroke="var(--warm)"/>
<text x="50" y="16" style="fill: var(--ink)">— Precision</text><text x="140" y="16" style="fill: var(--warm)">— Recall</text>
<text x="265" y="270" text-anchor="middle">Results</text></svg>)x",
             precision, recall);
}

std::string RetrievalSection(const EvaluationOptions& options, const Evaluation& evaluation) {
  const RetrievalScores& scores = evaluation.retrieval;
  std::string html = "<h2>Retrieval</h2><div class=figures>" + Figure("ARR", Percent(scores.arr)) +
                     Figure("ANMRR, lower is better", fmt::format("{:.3f}", scores.anmrr)) +
                     Figure("Mean average precision", Percent(scores.map));
  if (evaluation.resampled_arr) {
    html += Figure(fmt::format("ARR, {} draws of {} a class", options.resample_rounds,
                               evaluation.resample_size),
                   Percent(*evaluation.resampled_arr));
  }
  const std::string others = options.group_by.empty() ? ""
                                                      : fmt::format(", nor do items with its {}",
                                                                    Escaped(options.group_by));
  return html +
         fmt::format("</div><p class=note>{} queries. A query {} among its own results{}.</p>",
                     scores.queries, evaluation.query_counts ? "counts" : "does not count",
                     others) +
         PrecisionRecallPlot(scores.cutoffs);
}

std::string ConfusionMatrix(const std::vector<std::string>& labels,
                            const std::vector<int>& confusion) {
  std::string html =
      "<p class=note>Each row is a true class, and shows what percentage of it was given each "
      "label.</p><div class=scroll><table class=matrix><thead><tr><th>";
  for (const std::string& label : labels) html += "<th>" + Escaped(label);
  html += "</thead>";
  for (std::size_t row = 0; row < labels.size(); ++row) {
    const auto counts = std::span(confusion).subspan(row * labels.size(), labels.size());
    const double total = std::max(std::reduce(counts.begin(), counts.end()), 1);
    html += "<tr><th>" + Escaped(labels[row]);
    for (std::size_t column = 0; column < labels.size(); ++column) {
      const double share = counts[column] / total;
      html += share < 0.005 ? "<td>"
                            : fmt::format(R"x(<td style="background: rgb({} / {:.2f})">{:.0f})x",
                                          row == column ? "47 111 206" : "217 115 13",
                                          0.7 * std::sqrt(share), 100 * share);
    }
  }
  return html + "</table></div>";
}

std::string ClassificationSection(const EvaluationOptions& options, const Evaluation& evaluation) {
  const ClassificationScores& scores = *evaluation.classification;
  return fmt::format(
      "<h2>Classification</h2><div class=figures>{}{}</div><p class=note>{}, over {} splits with "
      "{:.0f} % for training and seed {}. "
      "Figures are the mean ± the standard deviation.</p>{}",
      Figure("Overall accuracy", Percent(scores.accuracy)),
      Figure("Kappa", fmt::format("{:.3f} ± {:.3f}", scores.kappa.mean, scores.kappa.deviation)),
      std::array{"Rank-weighted nearest neighbours", "Support vector machine", "Nearest barycentre"}
          .at(static_cast<int>(options.classifier.method)),
      options.splits, 100 * options.train_fraction, options.seed,
      ConfusionMatrix(evaluation.labels, scores.confusion));
}

std::string ClassTable(const Evaluation& evaluation) {
  const auto& scores = evaluation.classification;
  std::string html =
      "<h2>By class</h2><div class=scroll><table class=classes><tr><th>Label<th>Items<th>ARR";
  if (scores) html += "<th>Producer's accuracy<th>User's accuracy";
  for (std::size_t c = 0; c < evaluation.labels.size(); ++c) {
    const double arr = evaluation.retrieval.arr_by_class[c];
    html += fmt::format("<tr><td>{}<td>{}{}", Escaped(evaluation.labels[c]),
                        evaluation.class_sizes[c], Bar(arr, Percent(arr)));
    if (!scores) continue;
    for (const Spread& rate : {scores->producers_accuracy[c], scores->users_accuracy[c]})
      html += Bar(rate.mean, Percent(rate));
  }
  return html + "</table></div>";
}

}  // namespace

std::string HtmlReport(std::string_view collection, const Recipe& recipe,
                       const EvaluationOptions& options, const Evaluation& evaluation) {
  std::string parameters;
  for (const auto& [key, value] : recipe.parameters)
    parameters += fmt::format(" {}={}", key, value);
  return fmt::format(
      "{0}<title>{1}: Weft evaluation</title><h1>{1}</h1><p>{2} labelled items in {3} classes, "
      "with the <b>{4}</b> signature.<br>"
      "<span class=note>{5}</span></p>\n{6}\n{7}\n{8}\n</html>\n",
      kHead, Escaped(collection),
      std::reduce(evaluation.class_sizes.begin(), evaluation.class_sizes.end()),
      evaluation.labels.size(), recipe.preset, Escaped(parameters),
      RetrievalSection(options, evaluation),
      evaluation.classification ? ClassificationSection(options, evaluation) : "",
      ClassTable(evaluation));
}

}  // namespace weft
