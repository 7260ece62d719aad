// What is known of an image apart from its pixels, and filters on that.
#pragma once

#include <array>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace weft {

using Metadata = std::map<std::string, std::string, std::less<>>;

// Longitude and latitude in WGS 84.
using LonLat = std::array<double, 2>;

// Where an item's pixels come from.
struct Placement {
  std::string scene;              // Empty unless it is a scene's tile or region.
  std::array<int, 4> box{};       // x, y, width and height in its file.
  double pixel_size = 0;          // In metres; 0 if it is not known.
  std::vector<LonLat> footprint;  // The corners of the box, if the file is georeferenced.
};

struct Item {
  std::string id;
  std::string label;  // Empty for an unlabelled item.
  Metadata metadata;

  std::shared_ptr<const Placement> placement;  // Null for the whole of a plain image.
};

// Stands for the label wherever a metadata key is asked for, so metadata cannot use it.
inline constexpr std::string_view kLabelKey = "label";

// For an item that is part of a scene, this key gives the scene's id.
inline constexpr std::string_view kSceneKey = "scene";

// The label, the scene or a metadata value; null if the item has no such key.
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

// In degrees. A box whose west is past its east crosses the antimeridian.
struct GeoBox {
  // With longitudes measured from `meridian`, and run on past 180 where it crosses that.
  static GeoBox Around(const std::vector<LonLat>& footprint, double meridian);

  bool Meets(const std::vector<LonLat>& footprint) const;

  double west = 0, south = 0, east = 0, north = 0;
};

// Filters are data, so that a store can hand them to its own engine.
struct Filter {
  std::vector<Condition> all_of;
  std::optional<GeoBox> within;  // Accepts the items whose footprint's bounding box meets it.

  bool empty() const { return all_of.empty() && !within; }

  bool Accepts(const Item& item) const;
};

}  // namespace weft
