#include "client/cli/geojson.h"

#include <regex>

#include <absl/strings/match.h>
#include <nlohmann/json.hpp>

#include "client/cli/files.h"

namespace weft::cli {
namespace {

// GeoJSON of 2008 could name its system, and GIS programs still write that.
absl::StatusOr<std::uint32_t> EpsgOf(const Json& document) {
  if (document.value("crs", Json()).is_null()) return 0;
  const std::string name = document.at("crs").at("properties").at("name");
  if (name.ends_with("CRS84")) return 4326;
  static const std::regex kCode(R"(EPSG\b.*\b(\d{4,6})$)", std::regex::icase);
  if (std::smatch match; name.size() < 200 && std::regex_search(name, match, kCode))
    return std::stoi(match[1]);
  return InvalidArgument("its coordinate system '{}' has no EPSG code; save it in WGS 84", name);
}

absl::Status AddRings(const Json& geometry, v1::Polygon& polygon) {
  const std::string type = geometry.is_null() ? "nothing" : geometry.at("type").get<std::string>();
  if (type != "Polygon" && type != "MultiPolygon")
    return InvalidArgument("it is {}, and a region must be a Polygon or a MultiPolygon", type);
  const Json parts =
      type == "Polygon" ? Json::array({geometry.at("coordinates")}) : geometry.at("coordinates");
  for (const Json& part : parts) {
    for (const Json& positions : part) {
      v1::Polygon::Ring& ring = *polygon.add_rings();
      for (const Json& position : positions) {
        v1::Point& point = *ring.add_points();
        point.set_x(position.at(0));
        point.set_y(position.at(1));
      }
    }
  }
  return absl::OkStatus();
}

absl::Status AddFeature(const Json& feature, const std::string& label_key,
                        v1::IngestSceneRequest::NamedRegion& region) {
  WEFT_RETURN_IF_ERROR(
      AddRings(feature.value("type", "") == "Feature" ? feature.at("geometry") : feature,
               *region.mutable_region()->mutable_polygon()));
  for (const auto& [key, id] : TextsOf({{"id", feature.value("id", Json())}})) region.set_name(id);
  std::map<std::string, std::string> properties = TextsOf(feature.value("properties", Json()));
  for (const std::string& wanted :
       label_key.empty() ? std::vector<std::string>{"label", "class"} : std::vector{label_key}) {
    const auto found = std::ranges::find_if(properties, [&](const auto& property) {
      return absl::EqualsIgnoreCase(property.first, wanted);
    });
    if (found == properties.end()) continue;
    region.set_label(properties.extract(found).mapped());
    break;
  }
  // That key is reserved for the label itself.
  if (auto other = properties.extract("label")) properties["label_property"] = other.mapped();
  region.mutable_metadata()->insert(properties.begin(), properties.end());
  return absl::OkStatus();
}

absl::Status AddFeatures(const std::string& text, const std::string& label_key,
                         v1::IngestSceneRequest& request) try {
  WEFT_ASSIGN_OR_RETURN(const Json document, ParseJson(text));
  WEFT_ASSIGN_OR_RETURN(const std::uint32_t epsg, EpsgOf(document));
  for (const Json& feature :
       document.contains("features") ? document.at("features") : Json::array({document})) {
    auto& region = *request.add_regions();
    region.mutable_region()->mutable_polygon()->set_epsg(epsg);
    WEFT_RETURN_IF_ERROR(About(fmt::format("feature {}", request.regions_size()),
                               AddFeature(feature, label_key, region)));
  }
  if (request.regions().empty()) return InvalidArgument("it has no features");
  if (!label_key.empty() && std::ranges::all_of(request.regions(), [](const auto& region) {
        return region.label().empty();
      })) {
    return InvalidArgument("no feature has the property '{}'", label_key);
  }
  return absl::OkStatus();
} catch (const Json::exception& error) {
  return InvalidArgument("this is not GeoJSON, at feature {}: {}", request.regions_size(),
                         error.what());
}

}  // namespace

absl::Status ReadRegions(const std::filesystem::path& path, const std::string& label_key,
                         v1::IngestSceneRequest& request) {
  WEFT_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  return About(PathText(path), AddFeatures(text, label_key, request));
}

Json FeatureOf(const v1::Hit& hit, const std::string& query, int rank) {
  Json properties{{"query", query},
                  {"rank", rank},
                  {"id", hit.id()},
                  {"label", hit.label()},
                  {"divergence", hit.divergence()},
                  {"scene", hit.placement().scene()}};
  for (const auto& [key, value] : Sorted(hit.metadata())) properties.emplace(key, value);
  Json ring = Json::array(), geometry;
  for (const v1::Point& corner : hit.placement().footprint())
    ring.push_back({corner.x(), corner.y()});
  if (!ring.empty()) {
    ring.push_back(Json(ring.front()));
    geometry = {{"type", "Polygon"}, {"coordinates", Json::array({ring})}};
  }
  return {{"type", "Feature"}, {"geometry", geometry}, {"properties", properties}};
}

}  // namespace weft::cli
