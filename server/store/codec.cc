#include "server/store/codec.h"

#include "server/store/records.pb.h"

namespace weft {

std::string Encode(const CollectionRecord& record) {
  const Recipe& recipe = record.info.recipe;
  records::Collection stored;
  stored.set_generation(record.generation);
  stored.set_preset(recipe.preset);
  stored.mutable_parameters()->insert(recipe.parameters.begin(), recipe.parameters.end());
  stored.set_extractor_version(recipe.version);
  stored.set_keep_originals(record.info.keep_originals);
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
               .keep_originals = stored.keep_originals()},
      .generation = stored.generation()};
}

std::string Encode(const ItemRecord& record) {
  records::Item stored;
  stored.set_version(record.version);
  stored.set_label(record.item.label);
  stored.mutable_metadata()->insert(record.item.metadata.begin(), record.item.metadata.end());
  stored.set_content_hash(record.content_hash);
  stored.set_width(record.width);
  stored.set_height(record.height);
  stored.mutable_signature()->Add(record.parameters.begin(), record.parameters.end());
  return stored.SerializeAsString();
}

absl::StatusOr<ItemRecord> DecodeItem(std::string_view id, std::string_view bytes) {
  records::Item stored;
  if (!stored.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) {
    return DataLoss("the record of item '{}' is damaged", id);
  }
  return ItemRecord{.item = {.id = std::string(id),
                             .label = stored.label(),
                             .metadata = {stored.metadata().begin(), stored.metadata().end()}},
                    .content_hash = stored.content_hash(),
                    .width = stored.width(),
                    .height = stored.height(),
                    .parameters = {stored.signature().begin(), stored.signature().end()},
                    .version = stored.version()};
}

}  // namespace weft
