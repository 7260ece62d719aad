// Records to bytes and back.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "server/store/records.h"

namespace weft {

struct CollectionRecord {
  CollectionInfo info;
  std::uint64_t generation = 0;
};

// The name or id is the record's key, so it is not in the bytes.
std::string Encode(const CollectionRecord& record);
// The version is given apart, since a write stores a new one.
std::string Encode(const ItemRecord& record, ItemVersion version);
std::string Encode(const SceneRecord& record);
absl::StatusOr<SceneRecord> DecodeScene(std::string_view id, std::string_view bytes);
absl::StatusOr<CollectionRecord> DecodeCollection(std::string_view name, std::string_view bytes);
absl::StatusOr<ItemRecord> DecodeItem(std::string_view id, std::string_view bytes);

// A saved index holds its items in this form, without their signatures. Decoding appends them, and
// returns whether it could.
std::string EncodeItems(std::span<const Item* const> items);
bool DecodeItems(const std::string& bytes, std::vector<Item>& items);

}  // namespace weft
