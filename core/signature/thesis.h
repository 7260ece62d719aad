// The structure-tensor models of Rosu's thesis. docs/models.md has the formulas.
#pragma once

#include "core/signature/extractor.h"
#include "core/signature/thesis_options.h"

namespace weft {

std::unique_ptr<Extractor> MakeThesisExtractor(const ThesisOptions& options);

// The factory of one preset. It returns null if `settings` hold a fault.
template <Metric kMetric, ThesisModel kModel>
std::unique_ptr<Extractor> MakeThesis(Settings& settings) {
  const ThesisOptions options = ThesisOptions::Read(settings, kMetric, kModel);
  return settings.ok() ? MakeThesisExtractor(options) : nullptr;
}

}  // namespace weft
