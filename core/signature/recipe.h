// What a signature was made with.
#pragma once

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

  friend bool operator==(const Recipe&, const Recipe&) = default;
};

// Fails, naming the first difference, unless signatures made with `given` can be compared with
// those made with `expected`. Both are resolved.
absl::Status CheckSameRecipe(const Recipe& given, const Recipe& expected);

}  // namespace weft
