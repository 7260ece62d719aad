#include "core/search/item.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/numbers.h>

namespace weft {

const std::string* FieldOf(const Item& item, std::string_view key) {
  if (key == kLabelKey) return &item.label;
  if (key == kSceneKey && item.placement != nullptr && !item.placement->scene.empty())
    return &item.placement->scene;
  const auto found = item.metadata.find(key);
  return found == item.metadata.end() ? nullptr : &found->second;
}

GeoBox GeoBox::Around(const std::vector<LonLat>& footprint, double meridian) {
  GeoBox box{.west = 1e9, .south = 1e9, .east = -1e9, .north = -1e9};
  for (const auto& [longitude, latitude] : footprint) {
    const double first = footprint[0][0],
                 x = std::remainder(first - meridian, 360) + std::remainder(longitude - first, 360);
    box = {.west = std::min(box.west, x),
           .south = std::min(box.south, latitude),
           .east = std::max(box.east, x),
           .north = std::max(box.north, latitude)};
  }
  return box;
}

bool GeoBox::Meets(const std::vector<LonLat>& footprint) const {
  // Longitudes are measured from the middle of the box, which keeps them clear of its antimeridian.
  const double half = (east - west + (east < west ? 360 : 0)) / 2;
  const GeoBox other = Around(footprint, west + half);
  return other.west <= half && other.east >= -half && other.south <= north && other.north >= south;
}

bool Filter::Accepts(const Item& item) const {
  if (within && (item.placement == nullptr || !within->Meets(item.placement->footprint)))
    return false;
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
