#include "server/rpc/convert.h"

#include <utility>

#include <absl/strings/escaping.h>

#include "server/collection/items.h"

namespace weft::rpc {
namespace {

constexpr int kMaxConditions = 256, kMaxConditionValues = 10000;

absl::StatusOr<Condition> ConditionFrom(const v1::Condition& condition) {
  const std::string& key = condition.key();
  if (key.empty()) return InvalidArgument("a filter condition has no key");
  if (condition.has_equals())
    return Condition{.key = key, .allowed = std::vector{condition.equals()}};
  if (condition.has_one_of()) {
    const auto& values = condition.one_of().values();
    if (values.size() > kMaxConditionValues) {
      return InvalidArgument("a filter condition has {} values, and the limit is {}", values.size(),
                             kMaxConditionValues);
    }
    return Condition{.key = key, .allowed = std::vector(values.begin(), values.end())};
  }
  if (!condition.has_range())
    return InvalidArgument("the filter condition on '{}' has no test", key);
  NumericRange range;
  if (condition.range().has_min()) range.min = condition.range().min();
  if (condition.range().has_max()) range.max = condition.range().max();
  if (!(range.min <= range.max)) {
    return InvalidArgument("the range of '{}' is empty: it runs from {} to {}", key, range.min,
                           range.max);
  }
  return Condition{.key = key, .allowed = range};
}

template <typename Message>
void FillItem(const Item& item, Message& out) {
  out.set_id(item.id);
  out.set_label(item.label);
  out.mutable_metadata()->insert(item.metadata.begin(), item.metadata.end());
  if (item.placement == nullptr) return;
  v1::Placement& placement = *out.mutable_placement();
  placement.set_scene(item.placement->scene);
  placement.set_pixel_size(item.placement->pixel_size);
  const auto [x, y, width, height] = item.placement->box;
  placement.mutable_box()->set_x(x);
  placement.mutable_box()->set_y(y);
  placement.mutable_box()->set_width(width);
  placement.mutable_box()->set_height(height);
  for (const auto& [longitude, latitude] : item.placement->footprint) {
    v1::Point& corner = *placement.add_footprint();
    corner.set_x(longitude);
    corner.set_y(latitude);
  }
}

v1::Collection WithoutMeasure(const CollectionInfo& info) {
  v1::Collection out;
  out.set_name(info.name);
  *out.mutable_recipe() = ToProto(info.recipe);
  out.set_keep_originals(info.keep_originals);
  out.set_pixel_size(info.pixel_size);
  return out;
}

}  // namespace

Recipe FromProto(const v1::Recipe& recipe) {
  return {.preset = recipe.preset(),
          .parameters = {recipe.parameters().begin(), recipe.parameters().end()},
          .version = recipe.version()};
}

absl::StatusOr<Filter> FromProto(const v1::Filter& filter) {
  if (filter.conditions_size() > kMaxConditions) {
    return InvalidArgument("the filter has {} conditions, and the limit is {}",
                           filter.conditions_size(), kMaxConditions);
  }
  Filter result;
  if (filter.has_within()) {
    const auto& box = filter.within();
    if (!(box.south() >= -90 && box.south() <= box.north() && box.north() <= 90 &&
          std::abs(box.west()) <= 180 && std::abs(box.east()) <= 180)) {
      return InvalidArgument("the bounding box must be west, south, east, north in WGS 84 degrees");
    }
    result.within = {
        .west = box.west(), .south = box.south(), .east = box.east(), .north = box.north()};
  }
  for (const v1::Condition& condition : filter.conditions()) {
    WEFT_ASSIGN_OR_RETURN(result.all_of.emplace_back(), ConditionFrom(condition));
  }
  return result;
}

Region FromProto(const v1::Region& region) {
  if (region.has_box())
    return cv::Rect(region.box().x(), region.box().y(), region.box().width(),
                    region.box().height());
  if (region.has_mask()) return MaskFile{region.mask()};
  if (!region.has_polygon()) return {};
  Polygon polygon;
  if (region.polygon().has_epsg()) polygon.epsg = ClampedInt(region.polygon().epsg());
  for (const v1::Polygon::Ring& ring : region.polygon().rings()) {
    auto& points = polygon.rings.emplace_back();
    for (const v1::Point& point : ring.points()) points.emplace_back(point.x(), point.y());
  }
  return polygon;
}

ImageInput FromProto(v1::Image image) {
  ImageInput input{.bytes = std::move(*image.mutable_data()),
                   .name = image.name(),
                   .region = FromProto(image.region()),
                   .pixel_size = image.pixel_size()};
  image.clear_data();
  image.clear_name();
  input.encoded_region = image.SerializeAsString();
  return input;
}

absl::StatusOr<Signature> FromProto(const v1::Signature& signature, const SignatureFamily& family) {
  WEFT_RETURN_IF_ERROR(CheckSameRecipe(FromProto(signature.recipe()), family.recipe()));
  return family.space().FromParameters(
      {signature.values().data(), static_cast<std::size_t>(signature.values_size())});
}

absl::StatusOr<Signature> FromProto(const v1::Query& query, const Collection& collection) {
  if (query.has_image()) return SignatureOf(FromProto(query.image()), collection);
  if (query.has_signature()) return FromProto(query.signature(), collection.family());
  if (!query.has_id()) return InvalidArgument("the query needs an image, an id or a signature");
  WEFT_ASSIGN_OR_RETURN(const ItemRecord record, GetItem(collection, query.id()));
  return collection.space().FromParameters(record.parameters);
}

absl::StatusOr<v1::Image> OriginalOf(const std::string& encoded_region, std::string file) {
  v1::Image image;
  if (!image.ParseFromString(encoded_region)) return DataLoss("its stored region is damaged");
  image.set_data(std::move(file));
  return image;
}

absl::StatusOr<std::string> FromPageToken(const std::string& token) {
  if (std::string place; absl::WebSafeBase64Unescape(token, &place)) return place;
  return InvalidArgument("the page token is not one that the server returned");
}

v1::Collection ToProto(const CollectionInfo& info, const SignatureFamily& family) {
  v1::Collection out = WithoutMeasure(info);
  out.set_measure(ToProto(family.space().measure()));
  return out;
}

v1::Collection ToProto(const Collection& collection) {
  if (collection.problem().ok()) return ToProto(*collection.info(), collection.family());
  v1::Collection out = WithoutMeasure(*collection.info());
  *out.mutable_problem() = ToError(collection.problem());
  return out;
}

absl::Status Describe(Collection& collection, v1::Collection& out) {
  out = ToProto(collection);
  const absl::StatusOr<std::size_t> count = collection.Count();
  out.set_item_count(count.value_or(0));
  if (!absl::IsDataLoss(count.status())) return count.status();
  *out.mutable_problem() = ToError(count.status());
  return absl::OkStatus();
}

v1::Recipe ToProto(const Recipe& recipe) {
  v1::Recipe out;
  out.set_preset(recipe.preset);
  out.mutable_parameters()->insert(recipe.parameters.begin(), recipe.parameters.end());
  out.set_version(recipe.version);
  return out;
}

v1::Measure ToProto(Measure measure) {
  return measure == Measure::kJeffrey ? v1::MEASURE_JEFFREY : v1::MEASURE_GEODESIC;
}

v1::Item ToProto(const ItemRecord& record) {
  v1::Item out;
  FillItem(record.item, out);
  out.set_width(record.width);
  out.set_height(record.height);
  return out;
}

v1::Hit ToProto(const Item& item, double divergence) {
  v1::Hit out;
  FillItem(item, out);
  out.set_divergence(divergence);
  return out;
}

v1::Signature ToProto(std::span<const float> parameters, const Recipe& recipe) {
  v1::Signature out;
  *out.mutable_recipe() = ToProto(recipe);
  out.mutable_values()->Add(parameters.begin(), parameters.end());
  return out;
}

}  // namespace weft::rpc
