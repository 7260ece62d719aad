#include "server/store/codec.h"

#include "server/store/records.pb.h"

namespace weft {
namespace {

void Fill(const Placement& placement, records::Placement& stored) {
  stored.set_scene(placement.scene);
  stored.set_x(placement.box[0]);
  stored.set_y(placement.box[1]);
  stored.set_pixel_size(placement.pixel_size);
  for (const LonLat& corner : placement.footprint)
    stored.mutable_footprint()->Add(corner.begin(), corner.end());
}

std::shared_ptr<const Placement> PlacementOf(const records::Item& item) {
  if (!item.has_placement()) return nullptr;
  const records::Placement& stored = item.placement();
  Placement placement{.scene = stored.scene(),
                      .box = {stored.x(), stored.y(), item.width(), item.height()},
                      .pixel_size = stored.pixel_size()};
  for (int i = 1; i < stored.footprint_size(); i += 2)
    placement.footprint.push_back({stored.footprint(i - 1), stored.footprint(i)});
  return std::make_shared<Placement>(std::move(placement));
}

void Fill(const Item& item, records::Item& stored) {
  stored.set_label(item.label);
  stored.mutable_metadata()->insert(item.metadata.begin(), item.metadata.end());
  if (item.placement == nullptr) return;
  Fill(*item.placement, *stored.mutable_placement());
  stored.set_width(item.placement->box[2]);
  stored.set_height(item.placement->box[3]);
}

Item ItemOf(std::string_view id, const records::Item& stored) {
  return {.id = std::string(id),
          .label = stored.label(),
          .metadata = {stored.metadata().begin(), stored.metadata().end()},
          .placement = PlacementOf(stored)};
}

}  // namespace

std::string Encode(const CollectionRecord& record) {
  const Recipe& recipe = record.info.recipe;
  records::Collection stored;
  stored.set_generation(record.generation);
  stored.set_preset(recipe.preset);
  stored.mutable_parameters()->insert(recipe.parameters.begin(), recipe.parameters.end());
  stored.set_extractor_version(recipe.version);
  stored.set_keep_originals(record.info.keep_originals);
  stored.set_pixel_size(record.info.pixel_size);
  return stored.SerializeAsString();
}

absl::StatusOr<CollectionRecord> DecodeCollection(std::string_view name, std::string_view bytes) {
  records::Collection stored;
  if (!stored.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return DataLoss("the record of collection '{}' is damaged", name);
  }
  return CollectionRecord{
      .info = {.name = std::string(name),
               .recipe = {.preset = stored.preset(),
                          .parameters = {stored.parameters().begin(), stored.parameters().end()},
                          .version = stored.extractor_version()},
               .keep_originals = stored.keep_originals(),
               .pixel_size = stored.pixel_size()},
      .generation = stored.generation()};
}

std::string Encode(const ItemRecord& record, ItemVersion version) {
  records::Item stored;
  stored.set_version(version);
  Fill(record.item, stored);
  stored.set_content_hash(record.content_hash);
  stored.set_width(record.width);
  stored.set_height(record.height);
  record.sent.ToMessage(*stored.mutable_sent());
  stored.mutable_signature()->Add(record.parameters.begin(), record.parameters.end());
  return stored.SerializeAsString();
}

absl::StatusOr<ItemRecord> DecodeItem(std::string_view id, std::string_view bytes) {
  records::Item stored;
  if (!stored.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return DataLoss("the record of item '{}' is damaged", id);
  }
  return ItemRecord{.item = ItemOf(id, stored),
                    .content_hash = stored.content_hash(),
                    .width = stored.width(),
                    .height = stored.height(),
                    .parameters = {stored.signature().begin(), stored.signature().end()},
                    .sent = SentFields::FromMessage(stored.sent()),
                    .version = stored.version()};
}

std::string EncodeItems(std::span<const Item* const> items) {
  records::IndexItems stored;
  for (const Item* item : items) {
    stored.add_ids(item->id);
    Fill(*item, *stored.add_items());
  }
  return stored.SerializeAsString();
}

bool DecodeItems(const std::string& bytes, std::vector<Item>& items) {
  google::protobuf::Arena arena;
  auto& stored = *google::protobuf::Arena::CreateMessage<records::IndexItems>(&arena);
  if (!stored.ParseFromString(bytes) || stored.ids_size() != stored.items_size()) return false;
  items.reserve(stored.ids_size());
  for (int i = 0; i < stored.ids_size(); ++i)
    items.push_back(ItemOf(stored.ids(i), stored.items(i)));
  return true;
}

std::string Encode(const SceneRecord& record) {
  records::Scene stored;
  stored.set_content_hash(record.content_hash);
  stored.set_width(record.width);
  stored.set_height(record.height);
  stored.set_overview(record.overview);
  return stored.SerializeAsString();
}

absl::StatusOr<SceneRecord> DecodeScene(std::string_view id, std::string_view bytes) {
  records::Scene stored;
  if (!stored.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    return DataLoss("the record of scene '{}' is damaged", id);
  return SceneRecord{.id = std::string(id),
                     .content_hash = stored.content_hash(),

                     .width = stored.width(),
                     .height = stored.height(),
                     .overview = stored.overview()};
}

}  // namespace weft
