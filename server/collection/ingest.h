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

// All the work of an ingest but its write. Decodes the image only if its content is new.
absl::StatusOr<IngestPlan> PlanIngest(const ItemStore& items, const IngestInput& input);

using Planner = std::function<absl::StatusOr<IngestPlan>()>;

// Plans and writes, and plans again if another call changed the item in between.
absl::StatusOr<IngestOutcome> Ingest(ItemStore& items, const Planner& planner);

}  // namespace weft
