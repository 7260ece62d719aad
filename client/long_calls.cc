// The calls that stream their progress.

#include "client/client.h"
#include "client/connection.h"

namespace weft {
namespace {

// Passes on progress, and keeps the last response, which is the result.
template <typename Response, typename Stream>
grpc::Status ReadToEnd(grpc::ClientContext& context, Stream& stream, const OnProgress& on_progress,
                       Response& last) {
  for (Response response; stream.Read(&response);) {
    if (!response.has_progress()) {
      last = std::move(response);
    } else if (on_progress && !on_progress(response.progress())) {
      context.TryCancel();
    }
  }
  return stream.Finish();
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define WEFT_STREAMED(Name)                                                                    \
  absl::StatusOr<v1::Name##Response> Client::Name(const v1::Name##Request& request,            \
                                                  const OnProgress& on_progress) const {       \
    v1::Name##Response response;                                                               \
    WEFT_RETURN_IF_ERROR(                                                                      \
        connection_->Retry(Connection::Length::kLong, [&](grpc::ClientContext& context) {      \
          return ReadToEnd(context, *connection_->stub().Name(&context, request), on_progress, \
                           response);                                                          \
        }));                                                                                   \
    return response;                                                                           \
  }
// NOLINTEND(bugprone-macro-parentheses)

WEFT_STREAMED(ClassifyScene)
WEFT_STREAMED(Cluster)
WEFT_STREAMED(Evaluate)
WEFT_STREAMED(FindDuplicates)
WEFT_STREAMED(Rebuild)
WEFT_STREAMED(RestoreBackup)
WEFT_STREAMED(Segment)
WEFT_STREAMED(Synthesize)
WEFT_STREAMED(VerifyBackups)

absl::StatusOr<v1::Tuning> Client::Tune(const TuneJob& job, const OnProgress& on_progress) const {
  v1::TuneResponse response;
  WEFT_RETURN_IF_ERROR(
      connection_->Retry(Connection::Length::kLong, [&](grpc::ClientContext& context) {
        const auto stream = connection_->stub().Tune(&context);
        v1::Tuning unread;
        v1::Progress sent;
        sent.set_stage("extracting");
        sent.set_total(job.count);
        for (std::size_t index = 0; index < job.count; sent.set_done(++index)) {
          if (on_progress && !on_progress(sent)) context.TryCancel();
          absl::StatusOr<v1::TuneRequest> request = job.load(index);
          if (!request.ok()) {
            *unread.add_skipped() = ToError(request.status());
            continue;
          }
          if (std::cmp_equal(index, unread.skipped_size()))
            *request->mutable_settings() = job.settings;
          if (!stream->Write(*request)) break;
        }
        stream->WritesDone();
        grpc::Status status = ReadToEnd(context, *stream, on_progress, response);
        response.mutable_tuning()->MergeFrom(unread);
        return status;
      }));
  return response.tuning();
}

}  // namespace weft
