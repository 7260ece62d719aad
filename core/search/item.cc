#include "core/search/item.h"

#include <algorithm>

#include <absl/strings/numbers.h>

namespace weft {

const std::string* FieldOf(const Item& item, std::string_view key) {
  if (key == kLabelKey) return &item.label;
  const auto found = item.metadata.find(key);
  return found == item.metadata.end() ? nullptr : &found->second;
}

bool Filter::Accepts(const Item& item) const {
  return std::ranges::all_of(all_of, [&](const Condition& condition) {
    const std::string* value = FieldOf(item, condition.key);
    if (value == nullptr) return false;
    if (const auto* range = std::get_if<NumericRange>(&condition.allowed)) {
      double number = 0;
      return absl::SimpleAtod(*value, &number) && number >= range->min && number <= range->max;
    }
    const auto& texts = std::get<std::vector<std::string>>(condition.allowed);
    return std::ranges::find(texts, *value) != texts.end();
  });
}

}  // namespace weft
