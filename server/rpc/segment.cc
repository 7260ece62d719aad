#include <utility>

#include "server/rpc/convert.h"
#include "server/rpc/handlers.h"
#include "server/scene/segment_job.h"
#include "weft/v1/segment.pb.h"

namespace weft::rpc {
namespace {

absl::StatusOr<SegmentJob> JobFrom(const Call& call, const v1::SegmentRequest& request) {
  SegmentJob job{.image = FromProto(request.image()),
                 .classes = SegmentJob::Regions{ClampedInt(request.regions())},
                 .parameters = {request.parameters().begin(), request.parameters().end()},
                 .outputs = {.geotiff = request.as_geotiff(),
                             .confidence = request.with_confidence(),
                             .overlay = request.with_overlay()}};
  if (request.has_scribbles()) job.classes = SegmentJob::Scribbles{FromProto(request.scribbles())};
  if (request.has_examples()) {
    auto& examples = job.classes.emplace<std::vector<SegmentJob::Example>>();
    for (const auto& example : request.examples().examples())
      examples.push_back({.label = example.label(), .image = FromProto(example.image())});
  }
  if (request.has_collection()) {
    WEFT_ASSIGN_OR_RETURN(job.classes, call.collections.Open(request.collection()));
  }
  return job;
}

}  // namespace

absl::Status Handle(const Call& call, const v1::SegmentRequest& request,
                    const Writer<v1::SegmentResponse>& write) {
  WEFT_ASSIGN_OR_RETURN(SegmentJob job, JobFrom(call, request));
  Spool::Lease upload;
  if (!request.upload_id().empty()) {
    WEFT_ASSIGN_OR_RETURN(upload, call.spool.Borrow(request.upload_id()));
    job.file = upload->path;
  }
  Progress progress = StreamedProgress(call, write);
  WEFT_ASSIGN_OR_RETURN(SegmentResult result, RunSegmentJob(job, progress));
  if (upload != nullptr) call.spool.Release(std::move(upload));

  v1::SegmentResponse response;
  SegmentFiles& files = result.files;
  for (std::size_t c = 0; c < result.labels.size(); ++c) {
    response.add_labels(result.labels[c]);
    response.add_pixels(files.pixels[c]);
    response.add_colours(fmt::format("#{:02x}{:02x}{:02x}", files.palette[c][2],
                                     files.palette[c][1], files.palette[c][0]));
  }
  response.set_label_map(std::move(files.labels));
  response.set_confidence_map(std::move(files.confidence));
  response.set_overlay(std::move(files.overlay));
  write(response);
  return absl::OkStatus();
}

}  // namespace weft::rpc
