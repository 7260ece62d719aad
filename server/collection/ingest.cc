#include "server/collection/ingest.h"

#include <utility>

#include "base/remedy.h"
#include "core/image/encode.h"
#include "server/collection/items.h"
#include "server/collection/validate.h"

namespace weft {
namespace {

absl::StatusOr<ItemWrite> Measure(const RawImage& raw, const SignatureFamily& family,
                                  const ReadOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const Raster raster, raw.Standardised(options));
  WEFT_ASSIGN_OR_RETURN(Signature row, family.Extract(raster));
  const std::span<const float> parameters = family.space().ParametersOf(row.data());
  return ItemWrite{.record = {.width = raw.window.width,
                              .height = raw.window.height,
                              .parameters = {parameters.begin(), parameters.end()}},
                   .thumbnail = Thumbnail(raster),
                   .row = std::move(row)};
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

absl::StatusOr<IngestPlan> Plan(const SignatureFamily& family,
                                const std::optional<ItemRecord>& stored, const Item& item,
                                const ItemContent& content, const IngestRules& rules) {
  using Status = IngestOutcome::Status;
  WEFT_RETURN_IF_ERROR(ValidateItem(item));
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
  ReadOptions reading = family.reading();
  const bool awaits_range = !reading.value_range && !raw.evidence.empty();
  if (awaits_range) reading.value_range = raw.evidence.Choose();
  // Only an image that has a signature counts towards the range, so a bad file leaves no mark.
  WEFT_ASSIGN_OR_RETURN(ItemWrite write, Measure(raw, family, reading));
  if (awaits_range) return IngestPlan{.awaits_range = raw.evidence};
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
  plan.subject = content.name;
  return plan;
}

}  // namespace

absl::StatusOr<IngestPlan> PlanIngest(const Collection& collection,
                                      const std::optional<ItemRecord>& stored, const Item& item,
                                      const ItemContent& content, const IngestRules& rules) {
  return About(content.name, Plan(collection.family(), stored, item, content, rules));
}

absl::StatusOr<IngestPlan> PlanIngest(const Collection& collection,
                                      const std::optional<ItemRecord>& stored,
                                      const IngestInput& input) {
  const ItemContent content{
      .name = input.image.name, .hash = ContentHash(input.image), .read = [&] {
        return RawImage::Read(input.image, collection.family().reading());
      }};
  WEFT_ASSIGN_OR_RETURN(IngestPlan plan,
                        PlanIngest(collection, stored, input.item, content, input.rules));
  if (plan.outcome.status == IngestOutcome::Status::kStored && collection.info()->keep_originals) {
    plan.write->original = input.image.bytes;
    plan.write->encoded_region = input.image.encoded_region;
  }
  return plan;
}

absl::Status AdmitPixelSize(Collection& collection, const IngestPlan& plan) {
  const std::shared_ptr<const Placement>& placement = plan.write->record.item.placement;
  if (plan.outcome.status != IngestOutcome::Status::kStored || placement == nullptr)
    return absl::OkStatus();
  WEFT_RETURN_IF_ERROR(collection.Calibrate({.pixel_size = placement->pixel_size}));
  return About(plan.subject, collection.CheckPixelSize(placement->pixel_size));
}

absl::Status OtherContent(const std::string& id) {
  return Advise(AlreadyExists("id '{}' already holds other content", id), remedy::kReplace);
}

absl::StatusOr<IngestOutcome> Ingest(Collection& collection, const std::string& id,
                                     const Planner& planner) {
  return RetryOnConflict([&]() -> absl::StatusOr<IngestOutcome> {
    WEFT_ASSIGN_OR_RETURN(const std::optional<ItemRecord> stored, collection.Get(id));
    WEFT_ASSIGN_OR_RETURN(IngestPlan plan, planner(stored));
    if (!plan.awaits_range.empty()) {
      WEFT_RETURN_IF_ERROR(collection.Calibrate(Calibration::For(plan.awaits_range)));
      WEFT_ASSIGN_OR_RETURN(plan, planner(stored));
    }
    if (!plan.write) return plan.outcome;
    WEFT_RETURN_IF_ERROR(AdmitPixelSize(collection, plan));
    WEFT_RETURN_IF_ERROR(collection.Write({*std::move(plan.write)}).front());
    return plan.outcome;
  });
}

}  // namespace weft
