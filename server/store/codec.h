// Records to bytes and back.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/classify/classifier.h"
#include "server/store/store.h"

namespace weft {

struct CollectionRecord {
  CollectionInfo info;
  std::uint64_t generation = 0;
};

// The name or id is the record's key, so it is not in the bytes.
std::string Encode(const CollectionRecord& record);
std::string Encode(const ItemRecord& record);
std::string Encode(const SceneRecord& record);
absl::StatusOr<SceneRecord> DecodeScene(std::string_view id, std::string_view bytes);
absl::StatusOr<CollectionRecord> DecodeCollection(std::string_view name, std::string_view bytes);
absl::StatusOr<ItemRecord> DecodeItem(std::string_view id, std::string_view bytes);

// Only the items of `entries`. Decoding appends them, and returns whether it could.
std::string EncodeItems(std::span<const IndexEntry> entries);
bool DecodeItems(const std::string& bytes, std::vector<Item>& items);

std::string Encode(const Classifier& classifier, const ModelSpace& space,
                   const std::string& fingerprint);
// Nothing unless `bytes` hold a classifier with this fingerprint.
std::optional<Classifier> DecodeClassifier(const std::string& bytes, const ModelSpace& space,
                                           const std::string& fingerprint,
                                           const ClassifierOptions& options);

}  // namespace weft
