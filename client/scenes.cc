// The calls that upload a scene and then work on it.

#include <fstream>

#include <absl/container/flat_hash_set.h>

#include "base/upload_id.h"
#include "client/connection.h"

namespace weft {

absl::StatusOr<std::string> Client::Upload(const std::filesystem::path& path,
                                           const OnProgress& on_progress) const {
  // Small enough to stay in cache on both sides, and large enough to hide a round trip.
  constexpr std::size_t kChunk = 1 << 20;
  constexpr int kMegabyte = 20, kMostRestarts = 2;
  std::ifstream file(path, std::ios::binary);
  if (!file) return NotFound("{}", std::generic_category().message(errno));
  UploadId hash;
  v1::UploadRequest request;
  request.set_size(hash.AddAll(file));
  request.set_upload_id(hash.Finish());
  v1::Progress progress;
  progress.set_stage("uploading megabytes");
  progress.set_total(request.size() >> kMegabyte);
  for (int restarts = 0;;) {
    v1::UploadResponse response;
    WEFT_RETURN_IF_ERROR(
        connection_->Retry(Connection::Length::kShort, [&](grpc::ClientContext& context) {
          return connection_->stub().Upload(&context, request, &response);
        }));
    if (response.received() >= request.size()) return request.upload_id();
    if (response.received() < request.offset() && ++restarts > kMostRestarts) {
      return FailedPrecondition(
          "other uploads keep pushing this one out of the server's spool; send one scene at a "
          "time, or raise its --spool-limit");
    }
    progress.set_done(response.received() >> kMegabyte);
    if (on_progress && !on_progress(progress)) return Cancelled("the upload was cancelled");
    request.set_offset(response.received());
    std::string& data = *request.mutable_data();
    data.resize(std::min(kChunk, request.size() - request.offset()));
    file.clear();
    if (!file.seekg(static_cast<std::streamoff>(request.offset()))
             .read(data.data(), std::ssize(data))) {
      return FailedPrecondition(
          "the file cannot be read to its end; a scene must be a file, and not a pipe");
    }
  }
}

absl::Status Client::WithUpload(const std::filesystem::path& path,
                                const std::function<absl::Status(const std::string&)>& use,
                                const OnProgress& on_progress) const {
  WEFT_ASSIGN_OR_RETURN(std::string id, About(path.string(), Upload(path, on_progress)));
  absl::Status status = use(id);
  if (!absl::IsFailedPrecondition(status)) return status;
  // Only an upload that has something to send reports progress.
  bool was_gone = false;
  const auto note = [&](const v1::Progress& progress) {
    was_gone = true;
    return !on_progress || on_progress(progress);
  };
  WEFT_ASSIGN_OR_RETURN(id, About(path.string(), Upload(path, note)));
  return was_gone ? use(id) : status;
}

absl::StatusOr<std::size_t> Client::IngestScene(
    const v1::IngestSceneRequest& request,
    const std::function<void(const v1::IngestResponse&)>& done, const OnProgress& on_progress,
    v1::IngestSceneResponse* summary) const {
  absl::flat_hash_set<std::string> reported;  // A retry acknowledges them again.
  v1::IngestSceneResponse response;
  WEFT_RETURN_IF_ERROR(
      connection_->Retry(Connection::Length::kLong, [&](grpc::ClientContext& context) {
        const auto stream = connection_->stub().IngestScene(&context, request);
        absl::Status refusal;  // Of an item that is worth sending again.
        while (stream->Read(&response)) {
          for (const v1::IngestResponse& item : response.items()) {
            if (const absl::Status status = ToStatus(item.error()); IsPassing(status)) {
              refusal = status;
            } else if (reported.insert(item.id()).second) {
              done(item);
            }
          }
          if (response.has_progress() && on_progress && !on_progress(response.progress()))
            context.TryCancel();
        }
        const grpc::Status status = stream->Finish();
        return status.ok() ? grpc::Status(static_cast<grpc::StatusCode>(refusal.code()),
                                          std::string(MessageOf(refusal)))
                           : status;
      }));
  if (summary != nullptr) *summary = response;
  return response.empty_tiles();
}

}  // namespace weft
