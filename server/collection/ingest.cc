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

// Gives `record`, which is stored or has no version, the label and metadata that the rules call
// for.
std::vector<KeptField> ApplyFields(const Item& item, const IngestRules& rules, ItemRecord& record) {
  if (record.version == kAbsent || rules.overwrite) {
    record.item.label = item.label;
    record.item.metadata = item.metadata;
    record.sent = rules.sent_to_source.value_or(SentFields{.complete = true});
    return {};
  }
  if (!rules.sent_to_source) return MergeSent(item, record);
  FollowSource(item, *rules.sent_to_source, record);
  return {};
}

}  // namespace

absl::StatusOr<IngestPlan> PlanIngest(ItemStore& items, const Item& item,
                                      const ItemContent& content, const IngestRules& rules) {
  using Status = IngestOutcome::Status;
  WEFT_RETURN_IF_ERROR(ValidateItem(item));
  WEFT_ASSIGN_OR_RETURN(const std::optional<ItemRecord> stored, items.Get(item.id));
  ItemRecord record = stored.value_or(ItemRecord{.item = {.id = item.id}});
  IngestPlan plan{.outcome = {.kept = ApplyFields(item, rules, record)}};
  // The stored keys and the new ones may be too many together.
  if (stored) WEFT_RETURN_IF_ERROR(ValidateItem(record.item));
  if (stored && stored->content_hash == content.hash) {
    if (stored->item.label != record.item.label || stored->item.metadata != record.item.metadata)
      plan.outcome.status = Status::kUpdated;
    if (plan.outcome.status == Status::kUpdated || stored->sent != record.sent)
      plan.write = {.kind = ItemWrite::Kind::kPutKeepingAttachments, .record = std::move(record)};
    return plan;
  }
  if (stored && !rules.replace && stored->content_hash != kLostContent)
    return OtherContent(item.id);
  WEFT_ASSIGN_OR_RETURN(const RawImage raw, content.read());
  WEFT_ASSIGN_OR_RETURN(ItemWrite write, MeasureAndSettle(items, raw));
  write.record.item = std::move(record.item);
  write.record.item.placement = nullptr;
  write.record.sent = std::move(record.sent);
  if (Placement placement = raw.Place(content.scene); !content.scene.empty() || raw.info.geo ||
                                                      raw.pixel_size > 0 ||
                                                      raw.window.size() != raw.info.size) {
    write.record.item.placement = std::make_shared<Placement>(std::move(placement));
  }
  write.record.content_hash = content.hash;
  write.record.version = record.version;
  plan.outcome.status = Status::kStored;
  plan.write = std::move(write);
  return plan;
}

absl::StatusOr<IngestPlan> PlanIngest(ItemStore& items, const IngestInput& input) {
  const ItemContent content{.hash = ContentHash(input.image), .read = [&] {
                              return RawImage::Read(input.image, items.family().reading());
                            }};
  WEFT_ASSIGN_OR_RETURN(IngestPlan plan, About(input.image.name, PlanIngest(items, input.item,
                                                                            content, input.rules)));
  if (plan.outcome.status == IngestOutcome::Status::kStored && items.info().keep_originals) {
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
