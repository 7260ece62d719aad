#include "client/client.h"

#include <utility>

#include <grpcpp/channel.h>

#include "client/connection.h"
#include "client/ingest_stream.h"
#include "grpc/health/v1/health.grpc.pb.h"

namespace weft {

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
  namespace health = grpc::health::v1;
  health::HealthCheckRequest request;
  request.set_service(v1::WeftService::service_full_name());
  const auto stub = health::Health::NewStub(connection_->channel());
  return connection_->Retry(Connection::Length::kShort, [&](grpc::ClientContext& context) {
    health::HealthCheckResponse response;
    grpc::Status status = stub->Check(&context, request, &response);
    if (!status.ok() || response.status() == health::HealthCheckResponse::SERVING) return status;
    return grpc::Status(grpc::StatusCode::UNAVAILABLE, "it is not serving");
  });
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
