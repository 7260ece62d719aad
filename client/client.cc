#include "client/client.h"

#include <utility>

#include <grpcpp/channel.h>

#include "base/access.h"
#include "client/connection.h"
#include "client/ingest_stream.h"
#include "grpc/health/v1/health.grpc.pb.h"

namespace weft {
namespace {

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

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define WEFT_CALL(Name, length)                                                             \
  absl::StatusOr<v1::Name##Response> Client::Name(const v1::Name##Request& request) const { \
    v1::Name##Response response;                                                            \
    WEFT_RETURN_IF_ERROR(                                                                   \
        connection_->Retry(Connection::Length::length, [&](grpc::ClientContext& context) {  \
          return connection_->stub().Name(&context, request, &response);                    \
        }));                                                                                \
    return response;                                                                        \
  }
#define WEFT_UNARY(Name) WEFT_CALL(Name, kShort)
// NOLINTEND(bugprone-macro-parentheses)

WEFT_UNARY(CreateCollection)
WEFT_UNARY(DescribeCollection)
WEFT_UNARY(ListCollections)
WEFT_UNARY(CalibrateCollection)
WEFT_UNARY(DropCollection)
WEFT_UNARY(IngestOne)
WEFT_UNARY(GetItem)
WEFT_UNARY(ListItems)
WEFT_UNARY(UpdateItem)
WEFT_UNARY(DeleteItem)
WEFT_UNARY(GetScene)
WEFT_CALL(DeleteScene, kLong)
WEFT_UNARY(Search)
WEFT_UNARY(BatchSearch)
WEFT_UNARY(Extract)
WEFT_UNARY(Compare)
WEFT_UNARY(Inspect)
WEFT_CALL(Classify, kLong)
WEFT_UNARY(Preview)
WEFT_UNARY(Export)
WEFT_UNARY(Import)
WEFT_CALL(CreateBackup, kLong)
WEFT_CALL(ListBackups, kLong)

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
  const absl::Status told =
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

}  // namespace weft
