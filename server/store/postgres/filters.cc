#include "server/store/postgres/filters.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <xxhash.h>

namespace weft::postgres {
namespace {

// Hashes need no escaping, and fit in an index however long the text is.
std::int64_t HashOf(std::string_view key, std::string_view value = "") {
  return static_cast<std::int64_t>(
      XXH3_64bits_withSeed(value.data(), value.size(), XXH3_64bits(key.data(), key.size())));
}

// JSON has no infinity.
double Finite(double number) {
  return std::clamp(number, std::numeric_limits<double>::lowest(),
                    std::numeric_limits<double>::max());
}

std::string BoxOf(double west, double south, double east, double north) {
  return fmt::format("({},{}),({},{})", west, south, east, north);
}

}  // namespace

void FilterColumns::Add(const Item& item) {
  std::vector<std::string_view> keys{kLabelKey, kSceneKey};
  for (const auto& [key, unused] : item.metadata) keys.emplace_back(key);
  std::vector<std::int64_t> hashes;
  std::vector<std::string> members;
  for (const std::string_view key : keys) {
    const std::string* value = FieldOf(item, key);
    if (value == nullptr) continue;
    hashes.push_back(HashOf(key, *value));
    if (double number = 0; absl::SimpleAtod(*value, &number) && !std::isnan(number))
      members.push_back(fmt::format("\"{}\":{}", HashOf(key), Finite(number)));
  }
  tags.push_back(fmt::format("{{{}}}", fmt::join(hashes, ",")));
  numbers.push_back(fmt::format("{{{}}}", fmt::join(members, ",")));
  const bool placed = item.placement != nullptr && !item.placement->footprint.empty();
  const GeoBox box = placed ? GeoBox::Around(item.placement->footprint, 0) : GeoBox{};
  bounds.push_back(placed ? BoxOf(box.west, box.south, box.east, box.north) : "");
}

std::string ConditionOf(const Filter& filter, std::vector<Parameter>& parameters) {
  const auto place = [&](std::string value) {
    parameters.push_back(Parameter::Text(std::move(value)));
    return parameters.size();
  };
  std::string sql = "true";
  for (const Condition& condition : filter.all_of) {
    if (const auto* range = std::get_if<NumericRange>(&condition.allowed)) {
      // The operator -> takes text, whose collation would keep it from the shards.
      sql +=
          fmt::format(" AND numbers @? ${}::jsonpath",
                      place(fmt::format(R"($."{}" ? (@ >= {} && @ <= {}))", HashOf(condition.key),
                                        Finite(range->min), Finite(range->max))));
      continue;
    }
    std::vector<std::int64_t> hashes;
    for (const std::string& value : std::get<std::vector<std::string>>(condition.allowed))
      hashes.push_back(HashOf(condition.key, value));
    sql += fmt::format(" AND tags && ${}::bigint[]",
                       place(fmt::format("{{{}}}", fmt::join(hashes, ","))));
  }
  if (!filter.within) return sql;
  const auto& [west, south, east, north] = *filter.within;
  std::vector<std::string> turns;
  for (const double turn : {-360, 0, 360})
    turns.push_back(fmt::format(
        "bounds && ${}::box",
        place(BoxOf(west + turn, south, east + turn + (east < west ? 360 : 0), north))));
  return fmt::format("{} AND ({})", sql, fmt::join(turns, " OR "));
}

}  // namespace weft::postgres
