// The rules by which an image becomes a stored item.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "server/collection/image_input.h"
#include "server/store/store.h"

namespace weft {

struct IngestInput {
  Item item;
  ImageInput image;
  bool replace = false;
};

enum class IngestOutcome : std::uint8_t { kStored, kUpdated, kUnchanged };

struct IngestPlan {
  IngestOutcome outcome = IngestOutcome::kUnchanged;
  std::optional<ItemWrite> write;  // None when the item is unchanged.
};

// An item's pixels, which are read only if no stored item with its id has their hash.
struct ItemContent {
  std::string hash;
  std::string scene;
  std::function<absl::StatusOr<RawImage>()> read;
};

// All the work of an ingest but the item's write.
absl::StatusOr<IngestPlan> PlanIngest(ItemStore& items, const Item& item,
                                      const ItemContent& content, bool replace);
absl::StatusOr<IngestPlan> PlanIngest(ItemStore& items, const IngestInput& input);

// The refusal of new content for an id that is in use.
absl::Status OtherContent(const std::string& id);

using Planner = std::function<absl::StatusOr<IngestPlan>()>;

// Plans and writes, and plans again if another call changed the item in between.
absl::StatusOr<IngestOutcome> Ingest(ItemStore& items, const Planner& planner);

}  // namespace weft
