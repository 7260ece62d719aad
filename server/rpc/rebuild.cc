#include <utility>

#include "server/collection/transfer.h"
#include "server/rpc/convert.h"
#include "server/rpc/transfer.h"

namespace weft::rpc {
namespace {

constexpr int kMostErrors = 100;

absl::StatusOr<std::shared_ptr<ItemStore>> TargetOf(const Call& call,
                                                    const v1::RebuildRequest& request,
                                                    CollectionInfo info) {
  if (!info.keep_originals) {
    return FailedPrecondition(
        "collection '{}' kept no originals to rebuild from; ingest its files into a new collection",
        info.name);
  }
  if (request.new_name() == info.name)
    return InvalidArgument("the rebuilt collection needs a name of its own");
  Recipe recipe = FromProto(request.recipe());
  Settings reading({});
  ReadOptions::Read(reading);
  WEFT_ASSIGN_OR_RETURN(const Settings::Map defaults, reading.Finish(""));
  for (const auto& [key, unused] : defaults)
    recipe.parameters.try_emplace(key, info.recipe.parameters.at(key));
  WEFT_ASSIGN_OR_RETURN(const SignatureFamily family, SignatureFamily::Create(recipe));
  return OpenOrCreate(
      call.store, {.name = request.new_name(), .recipe = family.recipe(), .keep_originals = true});
}

Planner PlannerOf(ItemStore& target, ItemWrite stored) {
  const std::string id = stored.record.item.id;
  absl::StatusOr<v1::Image> image =
      stored.original.empty()
          ? FailedPrecondition("a scene's tiles keep no originals; ingest the scene again")
          : OriginalOf(stored.framing, std::move(stored.original));
  if (!image.ok()) return [error = About(id, image.status())] { return error; };
  image->set_name(id);
  stored.record.item.placement = nullptr;
  const auto input = std::make_shared<IngestInput>(
      IngestInput{.item = std::move(stored.record.item),
                  .image = FromProto(*std::move(image)),
                  .rules = {.sent_to_source = std::move(stored.record.sent)}});
  return [&target, input] { return PlanIngest(target, *input); };
}

}  // namespace

absl::Status Handle(const Call& call, const v1::RebuildRequest& request,
                    const Writer<v1::RebuildResponse>& write) {
  WEFT_ASSIGN_OR_RETURN(const auto source, call.store.Open(request.collection()));
  WEFT_ASSIGN_OR_RETURN(const auto target, TargetOf(call, request, source->info()));
  WEFT_ASSIGN_OR_RETURN(const std::size_t count, source->Count());
  v1::RebuildResponse report, result;
  v1::Progress& progress = *report.mutable_progress();
  progress.set_stage("rebuilding");
  progress.set_total(count);
  const auto acknowledge = [&](std::span<const IngestReceipt> receipts) {
    for (const IngestReceipt& receipt : receipts) {
      if (receipt.outcome.ok()) continue;
      result.set_failed(result.failed() + 1);
      if (result.errors_size() < kMostErrors)
        *result.add_errors() = ToError(receipt.outcome.status());
    }
    progress.set_done(progress.done() + receipts.size());
    return write(report);
  };
  {
    IngestPipeline pipeline(target, call.ingest, acknowledge);
    WEFT_RETURN_IF_ERROR(ForEachPage(*source, [&](std::vector<ItemWrite> page) {
      for (ItemWrite& stored : page) {
        const std::string id = stored.record.item.id;
        const std::size_t bytes = stored.original.size();
        if (!pipeline.Submit(id, bytes, PlannerOf(*target, std::move(stored))))
          return Cancelled("the rebuild was stopped");
      }
      return absl::OkStatus();
    }));
  }
  WEFT_RETURN_IF_ERROR(Describe(*target, *result.mutable_collection()));
  write(result);
  return absl::OkStatus();
}

}  // namespace weft::rpc
