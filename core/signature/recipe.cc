#include "core/signature/recipe.h"

#include "core/image/read_options.h"

namespace weft {

Recipe WithImpliedChoices(Recipe recipe) {
  if (recipe.version == 0) return recipe;
  for (const auto& [key, value] : kFirstReadingChoices) recipe.parameters.emplace(key, value);
  return recipe;
}

absl::Status CheckSameRecipe(const Recipe& given, const Recipe& expected) {
  const auto differs = [](const auto& key, const auto& has, const auto& needs) {
    return FailedPrecondition(
        "the signature was made with {0}={1}, and cannot be compared with those made with {0}={2}; "
        "extract it again with the same parameters",
        key, has, needs);
  };
  if (given.preset != expected.preset) return differs("preset", given.preset, expected.preset);
  if (given.version != expected.version) return differs("version", given.version, expected.version);
  if (given.parameters == expected.parameters) return absl::OkStatus();
  const Parameters parameters = WithImpliedChoices(given).parameters;
  for (const auto& [key, value] : expected.parameters) {
    const auto found = parameters.find(key);
    const std::string other = found == parameters.end() ? "" : found->second;
    if (other != value) return differs(key, other, value);
  }
  return absl::OkStatus();
}

}  // namespace weft
