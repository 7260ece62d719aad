#include "server/rpc/grpc_server.h"

#include <chrono>

#include <grpcpp/ext/proto_server_reflection_plugin.h>
#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <spdlog/spdlog.h>

#include "base/limits.h"
#include "server/compute.h"
#include "server/rpc/classify.h"
#include "server/rpc/collections.h"
#include "server/rpc/items.h"
#include "server/rpc/scenes.h"
#include "server/rpc/search.h"
#include "server/rpc/segment.h"
#include "server/rpc/synthesis.h"
#include "weft/v1/service.grpc.pb.h"

namespace weft {
namespace {

constexpr std::chrono::seconds kShutdownGrace{3};

grpc::Status ToGrpc(const absl::Status& status) {
  if (absl::IsInternal(status) || absl::IsDataLoss(status)) spdlog::error("{}", MessageOf(status));
  // Messages quote users' text, and clients drop a status whose encoded form is over 8 KB.
  return {static_cast<grpc::StatusCode>(status.code()),
          std::string(MessageOf(status).substr(0, 2000))};
}

template <typename Message, typename Stream>
rpc::Reader<Message> ReaderOf(Stream* stream) {
  return [stream](Message* message) { return stream->Read(message); };
}

template <typename Message, typename Stream>
rpc::Writer<Message> WriterOf(Stream* stream) {
  return [stream](const Message& message) { return stream->Write(message); };
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name.
#define WEFT_UNARY(Name)                                                            \
  grpc::Status Name(grpc::ServerContext* context, const v1::Name##Request* request, \
                    v1::Name##Response* response) override {                        \
    return Run(context, *request, *response);                                       \
  }
#define WEFT_STREAMED(Name)                                                         \
  grpc::Status Name(grpc::ServerContext* context, const v1::Name##Request* request, \
                    grpc::ServerWriter<v1::Name##Response>* stream) override {      \
    return Run(context, *request, WriterOf<v1::Name##Response>(stream));            \
  }
#define WEFT_TWO_WAY(Name)                                                                   \
  grpc::Status Name(grpc::ServerContext* context,                                            \
                    grpc::ServerReaderWriter<v1::Name##Response, v1::Name##Request>* stream) \
      override {                                                                             \
    return Run(context, ReaderOf<v1::Name##Request>(stream),                                 \
               WriterOf<v1::Name##Response>(stream));                                        \
  }
// NOLINTEND(bugprone-macro-parentheses)

class Service final : public v1::WeftService::Service {
 public:
  Service(Store& store, Spool& spool) : store_(store), spool_(spool) {}

  WEFT_UNARY(CreateCollection)
  WEFT_UNARY(DescribeCollection)
  WEFT_UNARY(ListCollections)
  WEFT_UNARY(CalibrateCollection)
  WEFT_UNARY(DropCollection)
  WEFT_TWO_WAY(Ingest)
  WEFT_UNARY(IngestOne)
  WEFT_UNARY(GetItem)
  WEFT_UNARY(ListItems)
  WEFT_UNARY(UpdateItem)
  WEFT_UNARY(DeleteItem)
  WEFT_UNARY(Upload)
  WEFT_STREAMED(IngestScene)
  WEFT_STREAMED(ClassifyScene)
  WEFT_UNARY(GetScene)
  WEFT_UNARY(DeleteScene)
  WEFT_UNARY(Search)
  WEFT_UNARY(BatchSearch)
  WEFT_STREAMED(FindDuplicates)
  WEFT_UNARY(Extract)
  WEFT_UNARY(Compare)
  WEFT_UNARY(Classify)
  WEFT_STREAMED(Cluster)
  WEFT_STREAMED(Segment)
  WEFT_STREAMED(Evaluate)
  WEFT_TWO_WAY(Tune)
  WEFT_UNARY(Inspect)
  WEFT_STREAMED(Synthesize)

 private:
  template <typename In, typename Out>
  grpc::Status Run(grpc::ServerContext* context, const In& in, Out&& out) {
    const rpc::Call call{.store = store_,
                         .classifiers = classifiers_,
                         .spool = spool_,
                         .scene_locks = scene_locks_,
                         .cancelled = [context] { return context->IsCancelled(); }};
    return ToGrpc(Guarded([&] { return rpc::Handle(call, in, std::forward<Out>(out)); }));
  }

  Store& store_;
  Spool& spool_;
  Classifiers classifiers_;
  KeyLocks scene_locks_;
};

}  // namespace

struct GrpcServer::Parts {
  std::unique_ptr<Service> service;
  std::unique_ptr<grpc::Server> server;
};

GrpcServer::GrpcServer() : parts_(std::make_unique<Parts>()) {}

absl::StatusOr<std::unique_ptr<GrpcServer>> GrpcServer::Start(Store& store, Spool& spool,
                                                              const std::string& address) {
  grpc::EnableDefaultHealthCheckService(true);
  grpc::reflection::InitProtoReflectionServerBuilderPlugin();
  std::unique_ptr<GrpcServer> started(new GrpcServer);
  Parts& parts = *started->parts_;
  parts.service = std::make_unique<Service>(store, spool);
  int port = 0;
  grpc::ServerBuilder builder;
  builder.AddListeningPort(address, grpc::InsecureServerCredentials(), &port);
  // By default two servers could share the port, and each would get some of the calls.
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
  // By default a thread is made and ended for nearly every call that overlaps with two others.
  builder.SetSyncServerOption(grpc::ServerBuilder::MAX_POLLERS, 16);
  builder.RegisterService(parts.service.get());
  parts.server = builder.BuildAndStart();
  if (parts.server == nullptr) {
    return Unavailable("cannot listen on {}; is it HOST:PORT, and is the port free?", address);
  }
  parts.server->GetHealthCheckService()->SetServingStatus(v1::WeftService::service_full_name(),
                                                          true);
  started->address_ = fmt::format("{}:{}", address.substr(0, address.rfind(':')), port);
  return started;
}

GrpcServer::~GrpcServer() {
  if (parts_->server == nullptr) return;
  parts_->server->GetHealthCheckService()->Shutdown();
  parts_->server->Shutdown(std::chrono::system_clock::now() + kShutdownGrace);
}

}  // namespace weft
