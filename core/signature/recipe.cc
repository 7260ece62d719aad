#include "core/signature/recipe.h"

namespace weft {

absl::Status CheckSameRecipe(const Recipe& given, const Recipe& expected) {
  const auto differs = [](const auto& key, const auto& has, const auto& needs) {
    return FailedPrecondition(
        "the signature was made with {0}={1}, and cannot be compared with those made with {0}={2}; "
        "extract it again with the same parameters",
        key, has, needs);
  };
  if (given.preset != expected.preset) return differs("preset", given.preset, expected.preset);
  if (given.version != expected.version) return differs("version", given.version, expected.version);
  for (const auto& [key, value] : expected.parameters) {
    const auto found = given.parameters.find(key);
    const std::string other = found == given.parameters.end() ? "" : found->second;
    if (other != value) return differs(key, other, value);
  }
  return absl::OkStatus();
}

}  // namespace weft
