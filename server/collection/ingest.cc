#include "server/collection/ingest.h"

#include <utility>

#include "core/image/encode.h"
#include "server/collection/items.h"
#include "server/collection/validate.h"

namespace weft {
namespace {

absl::StatusOr<ItemWrite> Measure(const RawImage& raw, const SignatureFamily& family,
                                  const ReadOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const Raster raster, raw.Standardised(options));
  WEFT_ASSIGN_OR_RETURN(Signature signature, family.Extract(raster));
  signature.resize(family.space().parameter_count());
  return ItemWrite{.record = {.width = raw.window.width,
                              .height = raw.window.height,
                              .parameters = std::move(signature)},
                   .thumbnail = Thumbnail(raster)};
}

// The first image that needs a value range or has a pixel size fixes the collection's, but only if
// it has a signature, so that a bad file leaves no mark.
absl::StatusOr<ItemWrite> MeasureAndSettle(ItemStore& items, const RawImage& raw) {
  SignatureFamily family = items.family();
  if (ReadOptions trial = family.reading(); !trial.value_range && !raw.evidence.empty()) {
    trial.value_range = raw.evidence.Choose();
    WEFT_RETURN_IF_ERROR(Measure(raw, family, trial).status());
    WEFT_RETURN_IF_ERROR(SettleScales(items, raw.evidence, 0));
    family = items.family();
  }
  WEFT_ASSIGN_OR_RETURN(ItemWrite write, Measure(raw, family, family.reading()));
  WEFT_RETURN_IF_ERROR(SettleScales(items, {}, raw.pixel_size));
  WEFT_RETURN_IF_ERROR(CheckPixelSize(raw.pixel_size, items));
  return write;
}

}  // namespace

absl::StatusOr<IngestPlan> PlanIngest(ItemStore& items, const Item& item,
                                      const ItemContent& content, bool replace) {
  WEFT_RETURN_IF_ERROR(ValidateItem(item));
  WEFT_ASSIGN_OR_RETURN(std::optional<ItemRecord> stored, items.Get(item.id));
  if (stored && stored->content_hash == content.hash) {
    if (stored->item.label == item.label && stored->item.metadata == item.metadata)
      return IngestPlan{};
    stored->item.label = item.label;
    stored->item.metadata = item.metadata;
    return IngestPlan{.outcome = IngestOutcome::kUpdated,
                      .write = ItemWrite{.kind = ItemWrite::Kind::kPutKeepingAttachments,
                                         .record = *std::move(stored)}};
  }
  if (stored && !replace) return OtherContent(item.id);
  WEFT_ASSIGN_OR_RETURN(const RawImage raw, content.read());
  WEFT_ASSIGN_OR_RETURN(ItemWrite write, MeasureAndSettle(items, raw));
  write.record.item = item;
  if (Placement placement = raw.Place(content.scene); !content.scene.empty() || raw.info.geo ||
                                                      raw.pixel_size > 0 ||
                                                      raw.window.size() != raw.info.size) {
    write.record.item.placement = std::make_shared<Placement>(std::move(placement));
  }
  write.record.content_hash = content.hash;
  write.record.version = stored ? stored->version : kAbsent;
  return IngestPlan{.outcome = IngestOutcome::kStored, .write = std::move(write)};
}

absl::StatusOr<IngestPlan> PlanIngest(ItemStore& items, const IngestInput& input) {
  const ItemContent content{.hash = ContentHash(input.image), .read = [&] {
                              return RawImage::Read(input.image, items.family().reading());
                            }};
  WEFT_ASSIGN_OR_RETURN(
      IngestPlan plan,
      About(input.image.name, PlanIngest(items, input.item, content, input.replace)));
  if (plan.outcome == IngestOutcome::kStored && items.info().keep_originals) {
    plan.write->original = input.image.bytes;
    plan.write->framing = input.image.framing;
  }
  return plan;
}

absl::Status OtherContent(const std::string& id) {
  return AlreadyExists(
      "id '{}' already holds other content; use --replace to overwrite it, or --prefix to keep "
      "both",
      id);
}

absl::StatusOr<IngestOutcome> Ingest(ItemStore& items, const Planner& planner) {
  return RetryOnConflict([&]() -> absl::StatusOr<IngestOutcome> {
    WEFT_ASSIGN_OR_RETURN(IngestPlan plan, planner());
    if (plan.write) WEFT_RETURN_IF_ERROR(items.Write({*std::move(plan.write)}).front());
    return plan.outcome;
  });
}

}  // namespace weft
