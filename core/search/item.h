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

// Says where an item's pixels come from.
struct Placement {
  std::string scene;              // This is empty unless the item is a scene's tile or region.
  std::array<int, 4> box{};       // Holds x, y, width and height, in the pixels of its file.
  double pixel_size = 0;          // This is in metres, or 0 if it is not known.
  std::vector<LonLat> footprint;  // The corners of the box, if the file is georeferenced.
};

struct Item {
  std::string id;
  std::string label;  // This is empty for an unlabelled item.
  Metadata metadata;

  // This is null for the whole of a plain image.
  std::shared_ptr<const Placement> placement;
};

// This key stands for the label wherever a metadata key is asked for, so metadata cannot use it.
inline constexpr std::string_view kLabelKey = "label";

// For an item that is part of a scene, this key gives the scene's id.
inline constexpr std::string_view kSceneKey = "scene";

// Returns the label, the scene or a metadata value, or null if the item has no such key. The result
// points into `item`.
const std::string* FieldOf(const Item& item, std::string_view key);

struct NumericRange {
  double min = -std::numeric_limits<double>::infinity();  // Both ends are included.
  double max = std::numeric_limits<double>::infinity();
};

// Requires the value of `key` to be one of some texts, or a number in a range. An item without the
// key meets no condition on it, and text that is not a number meets no range.
struct Condition {
  std::string key;
  std::variant<std::vector<std::string>, NumericRange> allowed;
};

// A box of longitudes and latitudes in degrees. One whose west is past its east crosses the
// antimeridian.
struct GeoBox {
  // Returns the bounding box of `footprint`, with longitudes measured from `meridian`. They run on
  // past 180 where the footprint crosses that.
  static GeoBox Around(const std::vector<LonLat>& footprint, double meridian);

  // Returns whether this overlaps the bounding box of `footprint`. An empty one meets nothing.
  bool Meets(const std::vector<LonLat>& footprint) const;

  double west = 0, south = 0, east = 0, north = 0;
};

// Accepts the items that meet all of its parts. Filters are data, so that a store can hand them to
// its own engine.
struct Filter {
  std::vector<Condition> all_of;
  std::optional<GeoBox> within;  // An item's footprint must meet this, as in GeoBox::Meets.

  bool empty() const { return all_of.empty() && !within; }

  bool Accepts(const Item& item) const;
};

}  // namespace weft
