#include "server/store/store.h"

#include <absl/random/random.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

namespace weft {

Settlement Settlement::Of(const CollectionInfo& info) {
  const std::string& range = info.recipe.parameters.at("value_range");
  return {.value_range = range == "auto" ? "" : range, .pixel_size = info.pixel_size};
}

absl::StatusOr<bool> Settlement::ApplyTo(CollectionInfo& info, SignatureFamily& family) const {
  const bool range = !value_range.empty() && !family.reading().value_range;
  const bool size = pixel_size > 0 && info.pixel_size == 0;
  if (range) {
    WEFT_ASSIGN_OR_RETURN(family, family.WithValueRange(value_range));
    info.recipe = family.recipe();
  }
  if (size) info.pixel_size = pixel_size;
  return range || size;
}

// No name has a NUL.
std::string RestoreJob::AnswerOf(const std::vector<std::string>& names) {
  return absl::StrJoin(names, std::string(1, '\0'));
}

std::vector<std::string> RestoreJob::NamesIn(const std::string& answer) {
  return absl::StrSplit(answer, '\0', absl::SkipEmpty());
}

ItemVersion NewVersion() {
  thread_local absl::InsecureBitGen random;
  return absl::Uniform<ItemVersion>(random) | 1;
}

}  // namespace weft
