// What a signature was made with.
#pragma once

#include <compare>
#include <functional>
#include <map>
#include <string>

#include "base/status.h"

namespace weft {

using Parameters = std::map<std::string, std::string, std::less<>>;

// As a request, anything may be left out. A family's own recipe is resolved: it names the preset,
// the extractor's version and every parameter, so it keeps its meaning when a default changes.
struct Recipe {
  std::string preset;
  Parameters parameters;
  int version = 0;

  friend auto operator<=>(const Recipe&, const Recipe&) = default;
};

// A recipe with a version was resolved by some release. If that release had no key for a choice in
// reading files, this adds the key with the value that the release implied. A request without a
// version is returned as it is, and so gets the current defaults.
Recipe WithImpliedChoices(Recipe recipe);

// Fails, naming the first difference, unless signatures made with `given` can be compared with
// those made with `expected`. Both are resolved, though `given` may be from an earlier release.
absl::Status CheckSameRecipe(const Recipe& given, const Recipe& expected);

}  // namespace weft
