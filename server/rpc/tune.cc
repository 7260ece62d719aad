#include <utility>

#include "core/evaluate/sweep.h"
#include "server/collection/validate.h"
#include "server/rpc/classify.h"
#include "server/rpc/convert.h"

namespace weft::rpc {
namespace {

// Images are read in batches, which are extracted on every core.
constexpr std::size_t kBatchImages = 64, kBatchBytes = std::size_t{64} << 20;

absl::Status AddImage(Sweep& sweep, v1::TuneRequest& request) {
  Item item{.id = request.id(),
            .label = request.label(),
            .metadata = {request.metadata().begin(), request.metadata().end()}};
  const ImageInput image = FromProto(std::move(*request.mutable_image()));
  WEFT_RETURN_IF_ERROR(About(image.name, ValidateItem(item)));
  if (item.label.empty())
    return About(image.name, InvalidArgument("it has no label; put it in its class's folder"));
  WEFT_ASSIGN_OR_RETURN(const auto raster, ReadAlone(image, sweep.base().reading()));
  return sweep.Add(std::move(item), raster);
}

absl::Status AddBatch(const Call& call, Sweep& sweep, std::vector<v1::TuneRequest> batch,
                      v1::Tuning& out) {
  std::vector<absl::Status> statuses(batch.size());
  WEFT_RETURN_IF_ERROR(SilentProgress(call).ForEach(
      "", batch.size(), [&](std::size_t i) { statuses[i] = AddImage(sweep, batch[i]); }));
  for (const absl::Status& status : statuses) {
    if (absl::IsOutOfRange(status)) return status;
    if (!status.ok()) *out.add_skipped() = ToError(status);
  }
  return absl::OkStatus();
}

void Fill(const SweepResult& result, v1::Tuning& out) {
  out.set_best(result.best);
  for (const SweepResult::Candidate& candidate : result.candidates) {
    v1::Tuning::Candidate& row = *out.add_candidates();
    row.mutable_parameters()->insert(candidate.parameters.begin(), candidate.parameters.end());
    row.set_tuning_anmrr(candidate.tuning.anmrr);
    row.set_held_out_anmrr(candidate.held_out.anmrr);
    row.set_held_out_arr(candidate.held_out.arr);
    if (!candidate.status.ok()) *row.mutable_error() = ToError(candidate.status);
  }
}

absl::StatusOr<SweepResult> TuneOnCollection(const Call& call,
                                             const v1::TuneRequest::Settings& settings,
                                             Progress& progress) {
  WEFT_ASSIGN_OR_RETURN(const auto collection, call.collections.Open(settings.collection()));
  WEFT_ASSIGN_OR_RETURN(const IndexSnapshot snapshot, collection->Snapshot());
  return LearnWeights(collection->family(), snapshot.Entries(), settings.group_by(),
                      settings.seed(), progress);
}

absl::StatusOr<SweepResult> TuneOnImages(const Call& call, v1::TuneRequest request,
                                         const Reader<v1::TuneRequest>& read, Progress& progress,
                                         v1::Tuning& out) {
  const v1::TuneRequest::Settings settings = request.settings();
  SweepGrid grid;
  for (const auto& axis : settings.sweep())
    std::ranges::copy(axis.values(), std::back_inserter(grid[axis.key()]));
  const Recipe recipe = FromProto(settings.recipe());
  WEFT_ASSIGN_OR_RETURN(const auto sweep, settings.learn() ? Sweep::ForLearning(recipe)
                                                           : Sweep::Create(recipe, grid));
  for (bool more = true; more;) {
    std::vector<v1::TuneRequest> batch;
    for (std::size_t bytes = 0; more && batch.size() < kBatchImages && bytes < kBatchBytes;
         more = read(&request)) {
      bytes += request.image().data().size();
      batch.push_back(std::exchange(request, {}));
    }
    WEFT_RETURN_IF_ERROR(AddBatch(call, *sweep, std::move(batch), out));
  }
  return sweep->Finish(settings.group_by(), settings.seed(), progress);
}

}  // namespace

absl::Status Handle(const Call& call, const Reader<v1::TuneRequest>& read,
                    const Writer<v1::TuneResponse>& write) {
  v1::TuneRequest request;
  if (!read(&request)) return InvalidArgument("Tune was sent no images");
  const v1::TuneRequest::Settings settings = request.settings();
  const bool stored = !settings.collection().empty();
  if ((settings.learn() || stored) && !settings.sweep().empty())
    return InvalidArgument("weights are learnt under one recipe, so nothing can be swept");
  if (stored && (request.has_image() || settings.recipe().ByteSizeLong() > 0))
    return InvalidArgument("a collection has its own images and signature; give neither");
  v1::TuneResponse response;
  Progress progress = StreamedProgress(call, write);
  WEFT_ASSIGN_OR_RETURN(
      const SweepResult result,
      stored ? TuneOnCollection(call, settings, progress)
             : TuneOnImages(call, std::move(request), read, progress, *response.mutable_tuning()));
  Fill(result, *response.mutable_tuning());
  write(response);
  return absl::OkStatus();
}

}  // namespace weft::rpc
