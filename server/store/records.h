// The records that a store keeps. It gives no meaning to a recipe, or to a signature's values.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/search/item.h"
#include "core/signature/recipe.h"
#include "server/store/sent_fields.h"

namespace weft {

struct CollectionInfo {
  std::string name;
  Recipe recipe;  // It is resolved.
  bool keep_originals = false;
  double pixel_size = 0;  // That of the first item to have one, in metres, and 0 until then.
};

// A large image whose tiles or regions are items. Their ids start with its own and "#".
struct SceneRecord {
  std::string id;
  std::string content_hash;
  int width = 0;
  int height = 0;
  std::string overview;  // A JPEG, which is empty until the scene has been ingested to its end.
};

// It differs between any two states of an item. The store assigns it.
using ItemVersion = std::uint64_t;
inline constexpr ItemVersion kAbsent = 0;
// Versions are random, so that an item that is deleted and stored again does not repeat one.
ItemVersion NewVersion();

struct ItemRecord {
  Item item;
  std::string content_hash;
  int width = 0;
  int height = 0;
  std::vector<float> parameters;  // The values of its signature.
  SentFields sent;
  ItemVersion version = kAbsent;
};

// The content hash of an item whose pictures a salvage could not keep. Any ingest may replace it.
inline constexpr std::string_view kLostContent = "lost";

// Proof that a call has been carried out, which is stored in the same atomic write as its effect.
// A retry of the call finds it, and gives its answer again.
struct Receipt {
  // This is longer than any client goes on retrying.
  static constexpr std::chrono::hours kLifetime{24};

  std::string key;  // It is empty if the caller wants no receipt.
  std::string answer;
};

// The large values that are kept beside an item's record, and read only when they are asked for.
enum class Attachment : std::uint8_t { kThumbnail, kOriginal, kRegion };

struct ItemWrite {
  enum class Kind : std::uint8_t { kPut, kPutKeepingAttachments, kRemove };

  Kind kind = Kind::kPut;
  // The write is ABORTED unless the stored item still has `record.version`.
  ItemRecord record;
  std::string thumbnail;
  std::string original;        // It is empty if the collection keeps none.
  std::string encoded_region;  // The original's region and pixel size, if it has them.
  Receipt receipt;
  // The signature with all that its space derives from it, if the writer has that already. It is
  // not stored, and only spares the collection deriving it again.
  std::vector<float> row;
};

// The named values that a collection has besides its items.
enum class Extra : std::uint8_t {
  kScene,    // An encoded SceneRecord.
  kDerived,  // Something that can be made again from the items, such as a trained classifier.
};

}  // namespace weft
