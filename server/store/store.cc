#include "server/store/store.h"

#include <absl/random/random.h>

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

ItemVersion NewVersion() {
  thread_local absl::InsecureBitGen random;
  return absl::Uniform<ItemVersion>(random) | 1;
}

}  // namespace weft
