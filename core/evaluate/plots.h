// The plots of an evaluation, which the HTML report and the console both show.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/evaluate/retrieval.h"

namespace weft {

// Each returns an SVG element that is also a whole file. It suits light and dark pages alike.
std::string PrecisionRecallPlot(const std::vector<RetrievalScores::Cutoff>& cutoffs);
// `confusion` has a row for each true class, and a column for each label that was given.
std::string ConfusionPlot(const std::vector<std::string>& labels,
                          const std::vector<int>& confusion);

// Makes a user's text safe to put into HTML or SVG.
std::string EscapedMarkup(std::string_view text);

}  // namespace weft
