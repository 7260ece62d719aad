// An evaluation as a page for people.
#pragma once

#include <string>
#include <string_view>

#include "core/evaluate/evaluation.h"
#include "core/signature/recipe.h"

namespace weft {

// One HTML file with its plots inline. It runs no script and loads nothing.
std::string HtmlReport(std::string_view collection, const Recipe& recipe,
                       const EvaluationOptions& options, const Evaluation& evaluation);

}  // namespace weft
