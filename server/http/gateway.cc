#include "server/http/gateway.h"

#include <memory>
#include <string>
#include <utility>

#include <absl/strings/str_split.h>

#include "proto/json.h"
#include "server/http/connections.h"
#include "server/http/errors.h"
#include "server/rpc/service.h"
#include "weft/v1/service.pb.h"

namespace weft {
namespace {

// One request, from its headers to the end of its answer.
struct Exchange {
  rpc::Caller caller;
  std::string body;
  Gate::Permit thread, room;

  template <typename Request>
  std::function<absl::Status(Request&)> OneRequest() {
    return [this](Request& request) { return FromJson(std::exchange(body, {}), request); };
  }
};

class Gateway {
 public:
  Gateway(rpc::Service& service, const std::atomic<bool>& stopping)
      : service_(service),
        stopping_(stopping),
        bodies_("bytes in flight", service.bytes_in_flight(), 0) {}

  template <typename Request, typename Response>
  void Unary(const rpc::Method& method, const std::shared_ptr<Exchange>& exchange,
             httplib::Response& out) {
    Response response;
    const absl::Status status =
        service_.Unary(method, exchange->caller, exchange->OneRequest<Request>(), response);
    status.ok() ? out.set_content(ToJsonLine(response), kJsonType) : SetError(status, out);
  }

  template <typename Request, typename Response>
  void Streamed(const rpc::Method& method, const std::shared_ptr<Exchange>& exchange,
                httplib::Response& out) {
    Stream(exchange, out, [=, this](const LineWriter& write) {
      return service_.Streamed<Request, Response>(method, exchange->caller,
                                                  exchange->OneRequest<Request>(), write);
    });
  }

  // The body has one request a line.
  template <typename Request, typename Response>
  void TwoWay(const rpc::Method& method, const std::shared_ptr<Exchange>& exchange,
              httplib::Response& out) {
    Stream(exchange, out, [=, this](const LineWriter& write) {
      const std::vector<std::string_view> lines = LinesOf(exchange->body);
      std::size_t next = 0;
      absl::Status parsed;
      const rpc::Reader<Request> read = [&](Request* request) {
        if (next == lines.size()) return false;
        parsed = About(fmt::format("request {}", next), FromJson(lines[next], *request));
        ++next;
        return parsed.ok();
      };
      parsed.Update(service_.TwoWay<Request, Response>(method, exchange->caller, read, write));
      return parsed;
    });
  }

  // Reads the body, if the caller may make the call and there is room for it.
  absl::StatusOr<std::shared_ptr<Exchange>> Begin(const rpc::Method& method,
                                                  const httplib::Request& request,
                                                  const httplib::ContentReader& read,
                                                  httplib::Response& out) {
    auto exchange = std::make_shared<Exchange>();
    exchange->caller = {
        .authorization = request.get_header_value("Authorization"),
        .request_id = rpc::Caller::RequestId(request.get_header_value("X-Request-Id")),
        .idempotency_key = request.get_header_value("Idempotency-Key"),
        .peer = fmt::format("http:{}:{}", request.remote_addr, request.remote_port),
        .cancelled = [this, left = BoundedHttpServer::ClientHasLeft()] {
          return stopping_ || left();
        }};
    out.set_header("X-Request-Id", exchange->caller.request_id);
    WEFT_RETURN_IF_ERROR(service_.Screen(method, exchange->caller));
    // A foreign page cannot send this type without first asking, which is refused.
    if (!request.get_header_value("Content-Type").starts_with("application/json"))
      return InvalidArgument("send the header Content-Type: application/json");
    const auto size = request.get_header_value<std::uint64_t>("Content-Length");
    if (size > kMaxBodyBytes)
      return InvalidArgument("the request has {} bytes, and the limit is {}", size, kMaxBodyBytes);
    WEFT_ASSIGN_OR_RETURN(exchange->thread, calls_.Enter(1, exchange->caller.cancelled));
    WEFT_ASSIGN_OR_RETURN(exchange->room, size <= rpc::kSmallRequest
                                              ? Gate::Permit()
                                              : bodies_.Enter(size, exchange->caller.cancelled));
    exchange->body.reserve(size);
    if (!read([&](const char* data, std::size_t count) {
          return !exchange->body.append(data, count).empty();
        }))
      return InvalidArgument("the request was cut short");
    return exchange;
  }

 private:
  using LineWriter = std::function<bool(const google::protobuf::Message&)>;

  static std::vector<std::string_view> LinesOf(const std::string& body) {
    std::vector<std::string_view> lines;
    for (const absl::string_view line : absl::StrSplit(body, '\n', absl::SkipWhitespace()))
      lines.emplace_back(line.data(), line.size());
    return lines;
  }

  // The status line has gone by the time the call fails, so a failure is the last line.
  static void Stream(const std::shared_ptr<Exchange>& exchange, httplib::Response& out,
                     std::function<absl::Status(const LineWriter&)> call) {
    out.set_chunked_content_provider(
        "application/x-ndjson",
        [exchange, call = std::move(call)](std::size_t, httplib::DataSink& sink) {
          const auto send = [&](const std::string& line) {
            return sink.write(line.data(), line.size());
          };

          const absl::Status status = call(
              [&](const google::protobuf::Message& message) { return send(ToJsonLine(message)); });
          if (!status.ok()) send(ErrorJson(status));
          sink.done();
          return true;
        });
  }

  rpc::Service& service_;
  const std::atomic<bool>& stopping_;
  Gate bodies_;
  Gate calls_{"calls over HTTP", BoundedHttpServer::kMostCalls, 0};
};

}  // namespace

void AddGateway(httplib::Server& server, rpc::Service& service, const std::atomic<bool>& stopping) {
  using Serve =
      void (Gateway::*)(const rpc::Method&, const std::shared_ptr<Exchange>&, httplib::Response&);
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define WEFT_ROUTE(Shape, Name, ...) \
  {#Name, {WEFT_METHOD(Name, __VA_ARGS__), &Gateway::Shape<v1::Name##Request, v1::Name##Response>}},
#define WEFT_UNARY(...) WEFT_ROUTE(Unary, __VA_ARGS__)
#define WEFT_STREAMED(...) WEFT_ROUTE(Streamed, __VA_ARGS__)
#define WEFT_TWO_WAY(...) WEFT_ROUTE(TwoWay, __VA_ARGS__)
  // NOLINTEND(bugprone-macro-parentheses)
  static const std::map<std::string, std::pair<rpc::Method, Serve>> kRoutes{
      WEFT_METHODS(WEFT_UNARY, WEFT_STREAMED, WEFT_TWO_WAY)};
  const auto gateway = std::make_shared<Gateway>(service, stopping);
  server.Post(
      R"(/v1/(\w{1,40}))", [gateway](const httplib::Request& request, httplib::Response& response,
                                     const httplib::ContentReader& read) {
        const auto route = kRoutes.find(request.matches[1]);
        if (route == kRoutes.end())
          return SetError(NotFound("there is no call {}", request.matches.str(1)), response);
        const auto& [method, serve] = route->second;
        const auto exchange = gateway->Begin(method, request, read, response);
        exchange.ok() ? std::invoke(serve, *gateway, method, *exchange, response)
                      : SetError(exchange.status(), response);
      });
}

}  // namespace weft
