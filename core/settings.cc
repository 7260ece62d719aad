#include "core/settings.h"

#include <algorithm>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

namespace weft {

const std::string* Settings::Given(std::string_view key) const {
  const auto found = given_.find(key);
  return found == given_.end() ? nullptr : &found->second;
}

void Settings::Refuse(std::string_view key, std::string_view expected) {
  Fail(InvalidArgument("{}={} is not allowed: {} takes {}", key, *Given(key), key, expected));
}

double Settings::Real(std::string_view key, double fallback, double low, double high) {
  double value = fallback;
  const std::string* text = Given(key);
  if (text != nullptr && !(absl::SimpleAtod(*text, &value) && value >= low && value <= high)) {
    Refuse(key, fmt::format("a number from {} to {}, with a point for decimals", low, high));
    value = fallback;
  }
  resolved_[std::string(key)] = fmt::to_string(value);
  return value;
}

int Settings::Integer(std::string_view key, int fallback, int low, int high) {
  int value = fallback;
  const std::string* text = Given(key);
  if (text != nullptr && !(absl::SimpleAtoi(*text, &value) && value >= low && value <= high)) {
    Refuse(key, fmt::format("a whole number from {} to {}", low, high));
    value = fallback;
  }
  resolved_[std::string(key)] = fmt::to_string(value);
  return value;
}

bool Settings::Is(std::string_view key, std::string_view word, bool by_default) {
  const std::string* text = Given(key);
  if (text == nullptr ? !by_default : *text != word) return false;
  resolved_[std::string(key)] = word;
  return true;
}

std::optional<int> Settings::IntegerOrAuto(std::string_view key, std::optional<int> fallback,
                                           int low, int high) {
  if (Is(key, "auto", !fallback)) return std::nullopt;
  return Integer(key, fallback.value_or(low), low, high);
}

std::vector<double> Settings::Reals(std::string_view key, const std::vector<double>& fallback,
                                    double low, double high) {
  std::vector<double> values = fallback;
  if (const std::string* text = Given(key)) {
    values.clear();
    for (const absl::string_view part : absl::StrSplit(*text, absl::ByAnyChar(",:"))) {
      double& value = values.emplace_back();
      if (!absl::SimpleAtod(part, &value) || !(value >= low && value <= high)) {
        Refuse(key, fmt::format("numbers from {} to {}, with commas between them", low, high));
        values = fallback;
        break;
      }
    }
  }
  resolved_[std::string(key)] = fmt::format("{}", fmt::join(values, ","));
  return values;
}

bool Settings::Flag(std::string_view key, bool fallback) {
  bool value = fallback;
  const std::string* text = Given(key);
  if (text != nullptr && !absl::SimpleAtob(*text, &value)) Refuse(key, "true or false");
  resolved_[std::string(key)] = fmt::to_string(value);
  return value;
}

std::string Settings::Text(std::string_view key, std::string_view fallback) {
  const std::string* text = Given(key);
  return resolved_[std::string(key)] = text == nullptr ? fallback : *text;
}

std::size_t Settings::ChoiceIndex(std::string_view key, std::string_view fallback,
                                  const std::vector<std::string_view>& names) {
  const std::string* text = Given(key);
  auto chosen = std::ranges::find(names, text == nullptr ? fallback : *text);
  if (chosen == names.end()) {
    Refuse(key, fmt::format("one of {}", fmt::join(names, ", ")));
    chosen = std::ranges::find(names, fallback);
  }
  resolved_[std::string(key)] = *chosen;
  return chosen - names.begin();
}

absl::StatusOr<Settings::Map> Settings::Finish(std::string_view owner) const {
  WEFT_RETURN_IF_ERROR(status_);
  for (const auto& given : given_) {
    if (resolved_.contains(given.first)) continue;
    std::vector<std::string_view> keys;
    keys.reserve(resolved_.size());
    for (const auto& known : resolved_) keys.emplace_back(known.first);
    return InvalidArgument("{} has no key '{}'; its keys are {}", owner, given.first,
                           fmt::join(keys, ", "));
  }
  return resolved_;
}

}  // namespace weft
