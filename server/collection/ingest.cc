#include "server/collection/ingest.h"

#include <utility>

#include "core/image/encode.h"
#include "server/collection/items.h"
#include "server/collection/validate.h"

namespace weft {

absl::StatusOr<IngestPlan> PlanIngest(const ItemStore& items, const IngestInput& input) {
  WEFT_RETURN_IF_ERROR(About(input.image.name, ValidateItem(input.item)));
  std::string hash = ContentHash(input.image);
  WEFT_ASSIGN_OR_RETURN(std::optional<ItemRecord> stored, items.Get(input.item.id));
  if (stored && stored->content_hash == hash) {
    if (stored->item == input.item) return IngestPlan{};
    stored->item = input.item;
    return IngestPlan{.outcome = IngestOutcome::kUpdated,
                      .write = ItemWrite{.kind = ItemWrite::Kind::kPutKeepingAttachments,
                                         .record = *std::move(stored)}};
  }
  if (stored && !input.replace) {
    return About(
        input.image.name,
        AlreadyExists("id '{}' already holds other content; use --replace to overwrite it, or "
                      "--prefix to keep both",
                      input.item.id));
  }
  WEFT_ASSIGN_OR_RETURN(const Raster raster, ReadRaster(input.image));
  WEFT_ASSIGN_OR_RETURN(Signature signature,
                        About(input.image.name, items.family().Extract(raster)));
  signature.resize(items.family().space().parameter_count());
  return IngestPlan{
      .outcome = IngestOutcome::kStored,
      .write = ItemWrite{.record = {.item = input.item,
                                    .content_hash = std::move(hash),
                                    .width = raster.width(),
                                    .height = raster.height(),
                                    .parameters = std::move(signature),
                                    .version = stored ? stored->version : kAbsent},
                         .thumbnail = Thumbnail(raster),
                         .original = items.info().keep_originals ? input.image.bytes : ""}};
}

absl::StatusOr<IngestOutcome> Ingest(ItemStore& items, const Planner& planner) {
  return RetryOnConflict([&]() -> absl::StatusOr<IngestOutcome> {
    WEFT_ASSIGN_OR_RETURN(IngestPlan plan, planner());
    if (plan.write) WEFT_RETURN_IF_ERROR(items.Write({*std::move(plan.write)}).front());
    return plan.outcome;
  });
}

}  // namespace weft
