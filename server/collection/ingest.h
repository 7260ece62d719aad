// The rules by which an image becomes a stored item.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "server/collection/corrections.h"
#include "server/collection/image_input.h"
#include "server/store/store.h"

namespace weft {

// What an ingest may do to an item that is already stored under its id.
struct IngestRules {
  bool replace = false;    // Other content may take its place.
  bool overwrite = false;  // Its label and metadata become exactly those that are sent.
  // Set when the item is a copy of one in another collection: what was sent for that one.
  std::optional<SentFields> sent_to_source;
};

struct IngestInput {
  Item item;
  ImageInput image;
  IngestRules rules;
};

struct IngestOutcome {
  enum class Status : std::uint8_t { kStored, kUpdated, kUnchanged };

  Status status = Status::kUnchanged;
  std::vector<KeptField> kept;
};

struct IngestPlan {
  IngestOutcome outcome;
  std::optional<ItemWrite> write;  // None when the record is as it should be.
};

// An item's pixels, which are read only if no stored item with its id has their hash.
struct ItemContent {
  std::string hash;
  std::string scene;
  std::function<absl::StatusOr<RawImage>()> read;
};

// All the work of an ingest but the item's write.
absl::StatusOr<IngestPlan> PlanIngest(ItemStore& items, const Item& item,
                                      const ItemContent& content, const IngestRules& rules);
absl::StatusOr<IngestPlan> PlanIngest(ItemStore& items, const IngestInput& input);

// The refusal of new content for an id that is in use.
absl::Status OtherContent(const std::string& id);

using Planner = std::function<absl::StatusOr<IngestPlan>()>;

// Plans and writes, and plans again if another call changed the item in between.
absl::StatusOr<IngestOutcome> Ingest(ItemStore& items, const Planner& planner);

}  // namespace weft
