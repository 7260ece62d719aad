#include "server/http/http_server.h"

#include <atomic>
#include <regex>
#include <thread>

#include <absl/strings/numbers.h>

#include "base/access.h"
#include "server/http/console.h"

#include "server/http/connections.h"
#include "server/http/errors.h"
#include "server/http/gateway.h"
#include "server/rpc/service.h"

namespace weft {
namespace {

using httplib::Request;
using httplib::Response;
using Outcome = httplib::Server::HandlerResponse;

const std::regex kCallPath(R"(/v1/\w{1,40})");

bool IsHealthCheck(const Request& request) {
  return request.method != "POST" && (request.path == "/healthz" || request.path == "/readyz");
}

// httplib puts no limit on the size of a chunked or compressed body, and reads none of a GET.
bool HasPlainBody(const Request& request) {
  if (request.has_header("Transfer-Encoding") || request.has_header("Content-Encoding"))
    return false;
  if (request.method == "POST") return request.has_header("Content-Length");
  return (request.method == "GET" || request.method == "HEAD") &&
         request.get_header_value<std::uint64_t>("Content-Length") == 0;
}

// Runs before the body is read.
absl::Status Screen(const AccessControl& access, const Request& request) {
  // A foreign site can point its own name at loopback. It cannot know a token.
  const std::string host = request.get_header_value("Host");
  if (!access.needs_token() && !IsLoopback(host) && !IsHealthCheck(request)) {
    return absl::PermissionDeniedError(
        "without tokens, this server answers only as localhost or at its loopback address");
  }
  const std::string origin = request.get_header_value("Origin");
  if (request.has_header("Origin") && origin != "http://" + host && origin != "https://" + host) {
    return absl::PermissionDeniedError("a page of another site may not call this server");
  }
  if (!HasPlainBody(request)) {
    return InvalidArgument("send a GET, or an uncompressed POST with a Content-Length");
  }
  // Routing is by std::regex, which overflows its stack on long text. No other POST has its body
  // read.
  if (request.path.size() > 100 ||
      (request.method == "POST" && !std::regex_match(request.path, kCallPath)))
    return NotFound("a call is a POST to /v1/METHOD");
  if (request.path != "/metrics") return absl::OkStatus();
  return access.Check(request.get_header_value("Authorization"), Access::kRead);
}

void Configure(httplib::Server& server, rpc::Service& service) {
  server.set_error_handler(httplib::Server::HandlerWithResponse(CloseAfterError));
  server.set_pre_routing_handler([&service](const Request& request, Response& response) {
    const absl::Status status = Screen(service.access(), request);
    if (!status.ok()) SetError(status, response);
    return status.ok() ? Outcome::Unhandled : Outcome::Handled;
  });
  server.set_default_headers({{"X-Content-Type-Options", "nosniff"},
                              {"Cache-Control", "no-store"},
                              {"Cross-Origin-Resource-Policy", "same-origin"},
                              {"Referrer-Policy", "same-origin"}});
  server.Get("/healthz", [](const Request&, Response& response) {
    response.set_content("alive\n", "text/plain");
  });
  server.Get("/readyz", [&service](const Request&, Response& response) {
    // The reason may name hosts, and this needs no token.
    service.Readiness().ok() ? response.set_content("ready\n", "text/plain")
                             : SetError(Unavailable("it is not ready; the log says why"), response);
  });
  server.Get("/metrics", [&service](const Request&, Response& response) {
    response.set_content(service.MetricsText(), "text/plain; version=0.0.4");
  });
}

}  // namespace

struct HttpServer::Parts {
  std::unique_ptr<httplib::Server> server;
  std::atomic<bool> stopping = false;
  std::jthread listener;
};

HttpServer::HttpServer() : parts_(std::make_unique<Parts>()) {}

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(rpc::Service& service,
                                                              const std::string& address) {
  int port = 0;
  const std::size_t colon = address.rfind(':');
  if (colon == std::string::npos || !absl::SimpleAtoi(address.substr(colon + 1), &port) ||
      port < 0 || port > 65535)
    return InvalidArgument("--http {} is neither HOST:PORT nor off", address);
  WEFT_RETURN_IF_ERROR(service.access().CheckListener(address));
  std::unique_ptr<HttpServer> started(new HttpServer);
  Parts& parts = *started->parts_;
  WEFT_ASSIGN_OR_RETURN(const TlsContext tls, LoadTls(service.access().tls()));
  parts.server = std::make_unique<BoundedHttpServer>(tls);
  httplib::Server& server = *parts.server;
  Configure(server, service);
  AddGateway(server, service, parts.stopping);
  AddConsole(server);
  // By default two servers could share the port.
  auto listening = std::make_shared<int>();
  server.set_socket_options([listening](int socket) {
    constexpr int kOn = 1;
    setsockopt(*listening = socket, SOL_SOCKET, SO_REUSEADDR, &kOn, sizeof kOn);
  });
  port = port == 0                                    ? server.bind_to_any_port(HostOf(address))
         : server.bind_to_port(HostOf(address), port) ? port
                                                      : -1;
  if (port < 0) return Unavailable("cannot listen on {}; is the port free?", address);
  listen(*listening, SOMAXCONN);  // The library's queue of 5 drops connections that come together.
  parts.listener = std::jthread([&server] { server.listen_after_bind(); });
  while (!server.is_running()) std::this_thread::yield();  // Until then it could not be stopped.
  started->url_ = fmt::format("{}://{}:{}", tls ? "https" : "http", address.substr(0, colon), port);
  return started;
}

HttpServer::~HttpServer() {
  parts_->stopping = true;
  parts_->server->stop();
}

}  // namespace weft
