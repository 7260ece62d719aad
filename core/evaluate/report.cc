#include "core/evaluate/report.h"

#include <array>
#include <cmath>
#include <numeric>

#include "core/evaluate/plots.h"

namespace weft {
namespace {

constexpr std::string_view kHead = R"(<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark; --faint: #8885 }
body { font: 15px/1.5 system-ui, sans-serif; max-width: 60rem; margin: 2rem auto; padding: 0 1rem }
h2 { margin-top: 2.5rem } h1, p { overflow-wrap: anywhere } .note { opacity: .75 }
.figures { display: flex; flex-wrap: wrap; gap: 1rem 2.5rem; margin: 1rem 0 }
.figures b { display: block; font-size: 1.6rem }
.scroll { overflow-x: auto } table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { padding: .15rem .7rem; text-align: right; white-space: nowrap } tr > :first-child { text-align: left }
.classes tr { border-bottom: 1px solid var(--faint) } .classes td:nth-child(n+3) { min-width: 8rem }
svg { display: block } body > svg { max-width: 100% }
</style>
)";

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
  const std::string others =
      options.group_by.empty()
          ? ""
          : fmt::format(", nor do items with its {}", EscapedMarkup(options.group_by));
  return html +
         fmt::format("</div><p class=note>{} queries. A query {} among its own results{}.</p>",
                     scores.queries, evaluation.query_counts ? "counts" : "does not count",
                     others) +
         PrecisionRecallPlot(scores.cutoffs);
}

std::string ClassificationSection(const EvaluationOptions& options, const Evaluation& evaluation) {
  const ClassificationScores& scores = *evaluation.classification;
  return fmt::format(
      "<h2>Classification</h2><div class=figures>{}{}</div><p class=note>{}, over {} splits with "
      "{:.0f} % for training and seed {}. "
      "Figures are the mean ± the standard deviation.</p><div class=scroll>{}</div>",
      Figure("Overall accuracy", Percent(scores.accuracy)),
      Figure("Kappa", fmt::format("{:.3f} ± {:.3f}", scores.kappa.mean, scores.kappa.deviation)),
      std::array{"Rank-weighted nearest neighbours", "Support vector machine", "Nearest barycentre"}
          .at(static_cast<int>(options.classifier.method)),
      options.splits, 100 * options.train_fraction, options.seed,
      ConfusionPlot(evaluation.labels, scores.confusion));
}

std::string ClassTable(const Evaluation& evaluation) {
  const auto& scores = evaluation.classification;
  std::string html =
      "<h2>By class</h2><div class=scroll><table class=classes><tr><th>Label<th>Items<th>ARR";
  if (scores) html += "<th>Producer's accuracy<th>User's accuracy";
  for (std::size_t c = 0; c < evaluation.labels.size(); ++c) {
    const double arr = evaluation.retrieval.arr_by_class[c];
    html += fmt::format("<tr><td>{}<td>{}{}", EscapedMarkup(evaluation.labels[c]),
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
      kHead, EscapedMarkup(collection),
      std::reduce(evaluation.class_sizes.begin(), evaluation.class_sizes.end()),
      evaluation.labels.size(), recipe.preset, EscapedMarkup(parameters),
      RetrievalSection(options, evaluation),
      evaluation.classification ? ClassificationSection(options, evaluation) : "",
      ClassTable(evaluation));
}

}  // namespace weft
