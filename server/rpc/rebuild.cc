#include <utility>

#include "server/collection/transfer.h"
#include "server/rpc/convert.h"
#include "server/rpc/transfer.h"

namespace weft::rpc {
namespace {

constexpr int kMostErrors = 100;

absl::StatusOr<std::shared_ptr<Collection>> TargetOf(const Call& call,
                                                     const v1::RebuildRequest& request,
                                                     const CollectionInfo& info) {
  if (!info.keep_originals) {
    return FailedPrecondition(
        "collection '{}' kept no originals to rebuild from; ingest its files into a new collection",
        info.name);
  }
  if (request.new_name() == info.name)
    return InvalidArgument("the rebuilt collection needs a name of its own");
  Recipe recipe = FromProto(request.recipe());
  for (const auto& [key, value] : info.recipe.parameters) {
    if (ReadOptions::HasKey(key)) recipe.parameters.try_emplace(key, value);
  }
  WEFT_ASSIGN_OR_RETURN(const SignatureFamily family, SignatureFamily::Create(recipe));
  return OpenOrCreate(
      call.collections,
      {.name = request.new_name(), .recipe = family.recipe(), .keep_originals = true});
}

Planner PlannerOf(Collection& target, ItemWrite stored) {
  const std::string id = stored.record.item.id;
  absl::StatusOr<v1::Image> image =
      stored.original.empty()
          ? FailedPrecondition("a scene's tiles keep no originals; ingest the scene again")
          : OriginalOf(stored.encoded_region, std::move(stored.original));
  if (!image.ok())
    return [error = About(id, image.status())](const auto& /*stored*/) { return error; };
  image->set_name(id);
  stored.record.item.placement = nullptr;
  const auto input = std::make_shared<IngestInput>(
      IngestInput{.item = std::move(stored.record.item),
                  .image = FromProto(*std::move(image)),
                  .rules = {.sent_to_source = std::move(stored.record.sent)}});
  return [&target, input](const auto& copy) { return PlanIngest(target, copy, *input); };
}

}  // namespace

absl::Status Handle(const Call& call, const v1::RebuildRequest& request,
                    const Writer<v1::RebuildResponse>& write) {
  WEFT_ASSIGN_OR_RETURN(const auto source, call.collections.OpenToRead(request.collection()));
  WEFT_ASSIGN_OR_RETURN(const auto target, TargetOf(call, request, *source->info()));
  WEFT_ASSIGN_OR_RETURN(const std::size_t count, source->Count());
  v1::RebuildResponse report, summary;
  v1::Progress& progress = *report.mutable_progress();
  progress.set_stage("rebuilding");
  progress.set_total(count);
  const auto acknowledge = [&](std::span<const IngestResult> results) {
    for (const IngestResult& result : results) {
      if (result.outcome.ok()) continue;
      summary.set_failed(summary.failed() + 1);
      if (summary.errors_size() < kMostErrors)
        *summary.add_errors() = ToError(result.outcome.status());
    }
    progress.set_done(progress.done() + results.size());
    return write(report);
  };
  {
    IngestPipeline pipeline(target, call.ingest, IngestPipeline::RangeFrom::kManyImages,
                            acknowledge);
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
  WEFT_RETURN_IF_ERROR(Describe(*target, *summary.mutable_collection()));
  write(summary);
  return absl::OkStatus();
}

}  // namespace weft::rpc
