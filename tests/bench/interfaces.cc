#include "tests/bench/interfaces.h"

#include <thread>

#include <spdlog/spdlog.h>

#include "client/connection.h"
#include "proto/json.h"
#include "server/rpc/service.h"
#include "server/scene/folder_spool.h"
#include "server/store/rocks/store.h"
#include "tests/support/http.h"

namespace weft::bench {
namespace {

using test::Must;
using Stub = v1::WeftService::Stub;

void Must(const grpc::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.error_message());
}

template <typename Message>
std::vector<Message> Parsed(const Request& request) {
  std::vector<Message> messages(request.messages.size());
  for (std::size_t i = 0; i < messages.size(); ++i)
    Must(FromJson(request.messages[i].dump(), messages[i]));
  return messages;
}

template <typename In, typename Out>
struct Handler {
  absl::Status Unary() const {
    Out response;
    return service.Unary<In>(method, caller, std::bind_front(&Handler::First, this), response);
  }

  absl::Status Streamed() const {
    return service.Streamed<In, Out>(method, caller, std::bind_front(&Handler::First, this),
                                     Discard);
  }

  absl::Status TwoWay() const {
    auto next = messages.begin();
    const rpc::Reader<In> read = [&](In* message) {
      if (next == messages.end()) return false;
      *message = *next++;
      return true;
    };
    return service.TwoWay<In, Out>(method, caller, read, Discard);
  }

  absl::Status First(In& message) const {
    message = messages.front();
    return absl::OkStatus();
  }

  static bool Discard(const Out& /*response*/) { return true; }

  rpc::Service& service;
  rpc::Method method;
  std::vector<In> messages;
  rpc::Caller caller{.cancelled = [] { return false; }};
};

template <typename In, typename Out>
struct Remote {
  void Unary(auto call) const {
    grpc::ClientContext context;
    Out response;
    Must((stub.*call)(&context, messages.front(), &response));
  }

  void Streamed(auto call) const {
    grpc::ClientContext context;
    const auto stream = (stub.*call)(&context, messages.front());
    Drain(*stream);
    Must(stream->Finish());
  }

  void TwoWay(auto call) const {
    grpc::ClientContext context;
    const auto stream = (stub.*call)(&context);
    std::jthread writer([&] {
      for (const In& message : messages) stream->Write(message);
      stream->WritesDone();
    });
    Drain(*stream);
    writer.join();
    Must(stream->Finish());
  }

  static void Drain(auto& stream) {
    for (Out response; stream.Read(&response);) {
    }
  }

  Stub& stub;
  std::vector<In> messages;
};

}  // namespace

struct Interfaces::Parts {
  test::TempDir folder;
  rpc::Service service{Must(AccessControl::Load({})), {}};
  test::TestServer server{{"--backup-dir", folder / "server-backups"}};
  Connection connection{{.address = server.address()}};
  httplib::Client gateway{server.url()};
};

Interfaces::Interfaces() : parts_(std::make_unique<Parts>()) {
  spdlog::set_level(spdlog::level::warn);
  cv::setNumThreads(0);
  const test::TempDir& folder = parts_->folder;
  Must(parts_->service.Open(Must(OpenRocksStore(folder / "store", {.backups = folder / "backups"})),
                            Must(FolderSpool::Open(folder / "spool", std::uint64_t{1} << 32))));
  parts_->gateway.set_keep_alive(true);
  parts_->gateway.set_tcp_nodelay(true);
  parts_->gateway.set_read_timeout(600);
}

Interfaces::~Interfaces() = default;

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define WEFT_UNARY(...) WEFT_CASE(Unary, __VA_ARGS__)
#define WEFT_STREAMED(...) WEFT_CASE(Streamed, __VA_ARGS__)
#define WEFT_TWO_WAY(...) WEFT_CASE(TwoWay, __VA_ARGS__)

#define WEFT_CASE(Shape, Name, ...)                                                            \
  {#Name, [](rpc::Service& service, const Request& given) -> Work {                            \
     return [handler = Handler<v1::Name##Request, v1::Name##Response>{                         \
                 service, WEFT_METHOD(Name, __VA_ARGS__), Parsed<v1::Name##Request>(given)}] { \
       Must(handler.Shape());                                                                  \
     };                                                                                        \
   }},

Work Interfaces::Library(const Request& request) const {
  static const std::map<std::string, Work (*)(rpc::Service&, const Request&)> kCalls{
      WEFT_METHODS(WEFT_UNARY, WEFT_STREAMED, WEFT_TWO_WAY)};
  return kCalls.at(request.method)(parts_->service, request);
}

#undef WEFT_CASE
#define WEFT_CASE(Shape, Name, ...)                                                       \
  {#Name, [](Stub& stub, const Request& given) -> Work {                                  \
     return [remote = Remote<v1::Name##Request, v1::Name##Response>{                      \
                 stub, Parsed<v1::Name##Request>(given)}] { remote.Shape(&Stub::Name); }; \
   }},
// NOLINTEND(bugprone-macro-parentheses)

Work Interfaces::Grpc(const Request& request) const {
  static const std::map<std::string, Work (*)(Stub&, const Request&)> kCalls{
      WEFT_METHODS(WEFT_UNARY, WEFT_STREAMED, WEFT_TWO_WAY)};
  return kCalls.at(request.method)(parts_->connection.stub(), request);
}

Work Interfaces::Gateway(const Request& request) const {
  std::string body;
  for (const nlohmann::json& message : request.messages) body += message.dump() + '\n';
  return [this, path = "/v1/" + request.method, body = std::move(body)] {
    const httplib::Result result = parts_->gateway.Post(path, body, "application/json");
    if (!result) throw std::runtime_error("the gateway did not answer " + path);
    // A failure is the last line.
    const std::string_view text = result->body;
    if (text.substr(text.rfind('\n', text.size() - 2) + 1).starts_with(R"({"error")"))
      throw std::runtime_error(result->body);
  };
}

Work Interfaces::Command(const test::Arguments& arguments) const {
  return [this, arguments] {
    const test::Outcome outcome = parts_->server.Weft(arguments);
    if (outcome.exit_code != 0) throw std::runtime_error(outcome.err);
  };
}

}  // namespace weft::bench
