#include "client/client.h"

#include <utility>

#include <grpcpp/channel.h>

#include "base/access.h"
#include "client/connection.h"
#include "client/ingest_stream.h"
#include "grpc/health/v1/health.grpc.pb.h"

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

// Runs `attempt(context, response)` as often as the connection allows.
template <typename Response, typename Attempt>
absl::StatusOr<Response> Call(const Connection& connection, Connection::Length length,
                              Attempt attempt) {
  Response response;
  WEFT_RETURN_IF_ERROR(connection.Retry(
      length, [&](grpc::ClientContext& context) { return attempt(context, response); }));
  return response;
}

// `serving` is left as it is unless the server answers.
grpc::Status AskHealth(const Connection& connection, grpc::ClientContext& context,
                       const std::string& service, bool& serving) {
  namespace health = grpc::health::v1;
  health::HealthCheckRequest request;
  request.set_service(service);
  health::HealthCheckResponse response;
  grpc::Status status =
      health::Health::NewStub(connection.channel())->Check(&context, request, &response);
  if (status.ok()) serving = response.status() == health::HealthCheckResponse::SERVING;
  return status;
}

}  // namespace

Client::Client(ClientOptions options)
    : connection_(std::make_shared<Connection>(std::move(options))) {}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define WEFT_UNARY(Name, access, lane, client)                                                  \
  WEFT_UNLESS_CUSTOM(                                                                           \
      client,                                                                                   \
      absl::StatusOr<v1::Name##Response> Client::Name(const v1::Name##Request& request) const { \
        return Call<v1::Name##Response>(                                                        \
            *connection_, Connection::Length::client, [&](auto& context, auto& response) {      \
              return connection_->stub().Name(&context, request, &response);                    \
            });                                                                                 \
      })
#define WEFT_STREAMED(Name, access, lane, client)                                                  \
  WEFT_UNLESS_CUSTOM(                                                                              \
      client, absl::StatusOr<v1::Name##Response> Client::Name(                                     \
                  const v1::Name##Request& request, const OnProgress& on_progress) const {         \
        return Call<v1::Name##Response>(                                                           \
            *connection_, Connection::Length::client, [&](auto& context, auto& response) {         \
              return ReadToEnd(context, *connection_->stub().Name(&context, request), on_progress, \
                               response);                                                          \
            });                                                                                    \
      })
// NOLINTEND(bugprone-macro-parentheses)

WEFT_METHODS(WEFT_UNARY, WEFT_STREAMED, WEFT_STREAMED)

absl::Status Client::CheckHealth() const {
  return connection_->Retry(Connection::Length::kShort, [&](grpc::ClientContext& context) {
    bool serving = false;
    grpc::Status status =
        AskHealth(*connection_, context, v1::WeftService::service_full_name(), serving);
    if (!status.ok() || serving) return status;
    return grpc::Status(grpc::StatusCode::UNAVAILABLE, "it is not serving");
  });
}

absl::StatusOr<v1::GetStatusResponse> Client::GetStatus() const {
  v1::GetStatusResponse response;
  absl::Status told =
      connection_->Retry(Connection::Length::kShort, [&](grpc::ClientContext& context) {
        return connection_->stub().GetStatus(&context, {}, &response);
      });
  if (told.ok()) return response;
  if (absl::IsUnavailable(told) || absl::IsDeadlineExceeded(told)) return told;
  // gRPC's health service needs no token, and waits for no other call.
  WEFT_RETURN_IF_ERROR(CheckHealth());
  bool writable = true;
  connection_
      ->Retry(Connection::Length::kShort,
              [&](grpc::ClientContext& context) {
                return AskHealth(*connection_, context, kWritesHealthService, writable);
              })
      .IgnoreError();
  response.set_read_only(!writable);
  return response;
}

absl::Status Client::Ingest(const IngestJob& job) const { return RunIngestJob(*connection_, job); }

absl::Status Client::ForEachItem(v1::ListItemsRequest request,
                                 const std::function<void(const v1::Item&)>& visit) const {
  do {
    WEFT_ASSIGN_OR_RETURN(const v1::ListItemsResponse page, ListItems(request));
    for (const v1::Item& item : page.items()) visit(item);
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return absl::OkStatus();
}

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
