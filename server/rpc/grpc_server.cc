#include "server/rpc/grpc_server.h"

#include <fcntl.h>

#include <chrono>

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>

#include "base/access.h"
#include "base/limits.h"
#include "base/remedy.h"
#include "server/guard/descriptors.h"
#include "server/rpc/service.h"
#include "weft/v1/service.grpc.pb.h"

namespace weft {
namespace {

constexpr std::chrono::seconds kShutdownGrace{3};
constexpr int kMostThreads = 2048;

grpc::Status ToGrpc(grpc::ServerContext* context, const absl::Status& status) {
  if (const std::optional<Advice> advice = Advice::Of(status))
    context->AddTrailingMetadata(Advice::kPayload, advice->Form());
  return {static_cast<grpc::StatusCode>(status.code()), std::string(MessageOf(status))};
}

// The caller of one call, whose connection stays open for as long as this lives.
class Visit {
 public:
  Visit(grpc::ServerContext* context, Listener& listener)
      : caller_(CallerOf(context)), busy_(listener, PortOf(caller_.peer)) {}

  const rpc::Caller& caller() const { return caller_; }

 private:
  static std::uint16_t PortOf(const std::string& peer) {
    return std::strtoul(peer.c_str() + (peer.rfind(':') + 1), nullptr, 10);
  }

  static rpc::Caller CallerOf(grpc::ServerContext* context) {
    const auto header = [&](const char* name) {
      const auto found = context->client_metadata().find(name);
      return found == context->client_metadata().end()
                 ? std::string()
                 : std::string(found->second.data(), found->second.size());
    };
    rpc::Caller caller{.authorization = header("authorization"),
                       .request_id = rpc::Caller::RequestId(header("x-request-id")),
                       .idempotency_key = header("idempotency-key"),
                       .peer = context->peer(),
                       .cancelled = [context] { return context->IsCancelled(); }};
    context->AddTrailingMetadata("x-request-id", caller.request_id);
    return caller;
  }

  rpc::Caller caller_;
  Listener::Busy busy_;
};

absl::Status Unreadable() {
  return InvalidArgument(
      "a request is missing, is not the call's message, or has text that is not UTF-8");
}

template <typename Request, typename Stream>
std::function<absl::Status(Request&)> OneRequestOf(Stream* stream) {
  return [stream](Request& request) {
    return stream->Read(&request) ? absl::OkStatus() : Unreadable();
  };
}

// gRPC reports a request that it cannot parse as the end of the stream. Only a parse clears a mark.
template <typename Request, typename Stream>
rpc::Reader<Request> ReaderOf(Stream* stream, absl::Status& parsed) {
  return [stream, &parsed](Request* request) {
    constexpr int kMark = google::protobuf::FieldDescriptor::kMaxNumber;
    request->Clear();
    Request::GetReflection()->MutableUnknownFields(request)->AddVarint(kMark, 0);
    if (stream->Read(request)) return true;
    const auto& unknown = Request::GetReflection()->GetUnknownFields(*request);
    if (unknown.empty() || unknown.field(0).number() != kMark) parsed = Unreadable();
    return false;
  };
}

template <typename Response, typename Stream>
rpc::Writer<Response> WriterOf(Stream* stream) {
  return [stream](const Response& response) { return stream->Write(response); };
}

// gRPC would read a unary request, however large, before the caller's token is checked. In their
// streamed form, handlers read it themselves.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define WEFT_UNARY(Name, ...)                                                              \
  grpc::Status Streamed##Name(                                                             \
      grpc::ServerContext* context,                                                        \
      grpc::ServerUnaryStreamer<v1::Name##Request, v1::Name##Response>* stream) override { \
    v1::Name##Response response;                                                           \
    const absl::Status status =                                                            \
        service_.Unary(WEFT_METHOD(Name, __VA_ARGS__), Visit(context, listener_).caller(), \
                       OneRequestOf<v1::Name##Request>(stream), response);                 \
    if (status.ok()) stream->Write(response, grpc::WriteOptions().set_last_message());     \
    return ToGrpc(context, status);                                                        \
  }
#define WEFT_STREAMED(Name, ...)                                                           \
  grpc::Status Streamed##Name(                                                             \
      grpc::ServerContext* context,                                                        \
      grpc::ServerSplitStreamer<v1::Name##Request, v1::Name##Response>* stream) override { \
    return ToGrpc(context, service_.Streamed(WEFT_METHOD(Name, __VA_ARGS__),               \
                                             Visit(context, listener_).caller(),           \
                                             OneRequestOf<v1::Name##Request>(stream),      \
                                             WriterOf<v1::Name##Response>(stream)));       \
  }
#define WEFT_TWO_WAY(Name, ...)                                                              \
  grpc::Status Name(grpc::ServerContext* context,                                            \
                    grpc::ServerReaderWriter<v1::Name##Response, v1::Name##Request>* stream) \
      override {                                                                             \
    absl::Status parsed;                                                                     \
    parsed.Update(service_.TwoWay(                                                           \
        WEFT_METHOD(Name, __VA_ARGS__), Visit(context, listener_).caller(),                  \
        ReaderOf<v1::Name##Request>(stream, parsed), WriterOf<v1::Name##Response>(stream))); \
    return ToGrpc(context, parsed);                                                          \
  }
// NOLINTEND(bugprone-macro-parentheses)

class Methods final : public v1::WeftService::StreamedService {
 public:
  Methods(rpc::Service& service, Listener& listener) : service_(service), listener_(listener) {}

  WEFT_METHODS(WEFT_UNARY, WEFT_STREAMED, WEFT_TWO_WAY)

 private:
  rpc::Service& service_;
  Listener& listener_;
};

absl::StatusOr<std::shared_ptr<grpc::ServerCredentials>> CredentialsOf(const TlsFiles& tls) {
  if (!tls.enabled()) return grpc::InsecureServerCredentials();
  grpc::SslServerCredentialsOptions options;
  auto& identity = options.pem_key_cert_pairs.emplace_back();
  WEFT_ASSIGN_OR_RETURN(identity.cert_chain, ReadSmallFile(tls.certificate));
  WEFT_ASSIGN_OR_RETURN(identity.private_key, ReadSmallFile(tls.key));
  if (!tls.client_ca.empty()) {
    WEFT_ASSIGN_OR_RETURN(options.pem_root_certs, ReadSmallFile(tls.client_ca));
    options.client_certificate_request = GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY;
  }
  return grpc::SslServerCredentials(options);
}

void SetLimits(const rpc::Service& service, grpc::ServerBuilder& builder) {
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  // For requests that are still arriving. Past either limit, gRPC answers RESOURCE_EXHAUSTED.
  grpc::ResourceQuota quota;
  builder.SetResourceQuota(
      quota.SetMaxThreads(kMostThreads)
          .Resize(service.bytes_in_flight() + (std::size_t{2} * kMaxMessageBytes)));
  // By default a thread is made and ended for nearly every call that overlaps with two others.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 16);
  // Ends the calls of a client that has vanished, which by default takes two hours.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 60000);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // A client whose connection was closed as idle opens another for its next call.
  builder.AddChannelArgument(GRPC_ARG_MAX_CONNECTION_IDLE_MS, 5 * 60000);
  builder.AddChannelArgument(GRPC_ARG_SERVER_HANDSHAKE_TIMEOUT_MS, 20000);
  // Our client pings too.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MIN_RECV_PING_INTERVAL_WITHOUT_DATA_MS, 10000);
}

}  // namespace

struct GrpcServer::Parts {
  std::shared_ptr<Listener> listener;
  std::unique_ptr<Methods> methods;
  std::unique_ptr<grpc::experimental::ExternalConnectionAcceptor> acceptor;
  std::unique_ptr<grpc::Server> server;
};

GrpcServer::GrpcServer() : parts_(std::make_unique<Parts>()) {}

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(rpc::Service& service,
                                                              const std::string& address) {
  WEFT_RETURN_IF_ERROR(service.access().CheckListener(address));
  WEFT_ASSIGN_OR_RETURN(const auto credentials, CredentialsOf(service.access().tls()));
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  std::unique_ptr<GrpcServer> started(new GrpcServer);
  Parts& parts = *started->parts_;
  WEFT_ASSIGN_OR_RETURN(parts.listener,
                        Listener::Bind(address, [] { return DescriptorShares::Now().grpc; }));
  parts.methods = std::make_unique<Methods>(service, *parts.listener);
  grpc::ServerBuilder builder;
  parts.acceptor = builder.experimental().AddExternalConnectionAcceptor(
      grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD, credentials);
  SetLimits(service, builder);
  builder.RegisterService(parts.methods.get());
  parts.server = builder.BuildAndStart();
  if (parts.server == nullptr) return Internal("gRPC could not start");
  started->SetHealth(service.CheckHealth());
  parts.listener->Start([&acceptor = *parts.acceptor](int socket) {
    fcntl(socket, F_SETFL, O_NONBLOCK);
    grpc::experimental::ExternalConnectionAcceptor::NewConnectionParameters connection;
    connection.fd = socket;
    acceptor.HandleNewConnection(&connection);
  });
  service.Watch(parts.listener);
  started->address_ = parts.listener->address();
  return started;
}

void GrpcServer::SetHealth(const absl::StatusOr<std::vector<Trouble>>& health) {
  grpc::HealthCheckServiceInterface& checks = *parts_->server->GetHealthCheckService();
  checks.SetServingStatus(v1::WeftService::service_full_name(), health.ok());
  checks.SetServingStatus(kWritesHealthService, health.ok() && !StopsWrites(*health));
}

GrpcServer::~GrpcServer() {
  if (parts_->server == nullptr) return;
  parts_->server->GetHealthCheckService()->Shutdown();
  parts_->listener->Stop();
  parts_->server->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
}

}  // namespace weft
