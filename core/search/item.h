// What is known of an image apart from its pixels, and filters on that.
#pragma once

#include <functional>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace weft {

using Metadata = std::map<std::string, std::string, std::less<>>;

struct Item {
  std::string id;
  std::string label;  // Empty for an unlabelled item.
  Metadata metadata;

  friend bool operator==(const Item&, const Item&) = default;
};

// Stands for the label wherever a metadata key is asked for, so metadata cannot use it.
inline constexpr std::string_view kLabelKey = "label";

// The label or a metadata value; null if the item has no such key.
const std::string* FieldOf(const Item& item, std::string_view key);

struct NumericRange {
  double min = -std::numeric_limits<double>::infinity();  // Both ends are included.
  double max = std::numeric_limits<double>::infinity();
};

// An item without the key meets no condition on it, nor does text that is not a number meet a
// range.
struct Condition {
  std::string key;
  std::variant<std::vector<std::string>, NumericRange> allowed;
};

// Filters are data, so that a store can hand them to its own engine.
struct Filter {
  std::vector<Condition> all_of;

  bool Accepts(const Item& item) const;
};

}  // namespace weft
