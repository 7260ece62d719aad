// The rules by which an image becomes a stored item.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "server/collection/collection.h"
#include "server/collection/corrections.h"
#include "server/collection/image_input.h"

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
  std::optional<ItemWrite> write;  // There is none if the record is as it should be.
  // It is not empty if this is a deep image and the collection has no value range yet. There is
  // then no write: calibrate the collection, and plan again.
  RangeEvidence awaits_range;
  std::string subject;  // What a refusal of the write is to call the image.
};

// An item's pixels, which are read only if no stored item with its id has their hash.
struct ItemContent {
  std::string name;  // For error messages.
  std::string hash;
  std::string scene;
  std::function<absl::StatusOr<RawImage>()> read;
};

// These do all the computing of an ingest, and never call the store. `stored` is the item that has
// this id now, if any does.
absl::StatusOr<IngestPlan> PlanIngest(const Collection& collection,
                                      const std::optional<ItemRecord>& stored, const Item& item,
                                      const ItemContent& content, const IngestRules& rules);
absl::StatusOr<IngestPlan> PlanIngest(const Collection& collection,
                                      const std::optional<ItemRecord>& stored,
                                      const IngestInput& input);

// Call it before a plan's write. The first image with a pixel size fixes the collection's, and one
// that is too unlike that is refused.
absl::Status AdmitPixelSize(Collection& collection, const IngestPlan& plan);

// The refusal of new content for an id that is in use.
absl::Status OtherContent(const std::string& id);

using Planner = std::function<absl::StatusOr<IngestPlan>(const std::optional<ItemRecord>& stored)>;

// Ingests one item: looks it up, plans and writes. It plans again if another call changed the item.
absl::StatusOr<IngestOutcome> Ingest(Collection& collection, const std::string& id,
                                     const Planner& planner);

}  // namespace weft
