#include "server/http/http_server.h"

#include <atomic>
#include <optional>
#include <regex>

#include "base/access.h"
#include "server/guard/descriptors.h"
#include "server/http/connections.h"
#include "server/http/console.h"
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

// Only the causes are given, since these checks need no token and a message may name files.
std::string HealthText(std::string text, const std::vector<Trouble>& troubles) {
  for (const Trouble& trouble : troubles)
    text += fmt::format("\n{}: {}", trouble.stops_writes ? "read-only" : "trouble", trouble.cause);
  return text + '\n';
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
  server.Get("/healthz", [&service](const Request&, Response& response) {
    response.set_content(HealthText("alive", service.ListenerTroubles()), "text/plain");
  });
  server.Get("/readyz", [&service](const Request&, Response& response) {
    // The reason may name hosts, and this needs no token.
    const absl::StatusOr<std::vector<Trouble>> health = service.CheckHealth();
    if (!health.ok())
      return SetError(Unavailable("its store is unavailable; the log says why"), response);
    response.set_content(HealthText("ready", *health), "text/plain");
  });
  server.Get("/metrics", [&service](const Request&, Response& response) {
    response.set_content(service.MetricsText(), "text/plain; version=0.0.4");
  });
}

}  // namespace

struct HttpServer::Parts {
  std::atomic<bool> stopping = false;
  std::optional<BoundedHttpServer> server;
};

HttpServer::HttpServer() : parts_(std::make_unique<Parts>()) {}

absl::StatusOr<std::unique_ptr<HttpServer>> HttpServer::Start(rpc::Service& service,
                                                              const std::string& address) {
  WEFT_RETURN_IF_ERROR(service.access().CheckListener(address));
  std::unique_ptr<HttpServer> started(new HttpServer);
  Parts& parts = *started->parts_;
  WEFT_ASSIGN_OR_RETURN(const TlsContext tls, LoadTls(service.access().tls()));
  WEFT_ASSIGN_OR_RETURN(const std::shared_ptr<Listener> listener,
                        Listener::Bind(address, [] { return DescriptorShares::Now().http; }));
  BoundedHttpServer& server = parts.server.emplace(tls, listener);
  Configure(server, service);
  AddGateway(server, service, parts.stopping);
  AddConsole(server);
  server.Start();
  service.Watch(listener);
  started->url_ = fmt::format("{}://{}", tls ? "https" : "http", listener->address());
  return started;
}

HttpServer::~HttpServer() { parts_->stopping = true; }

}  // namespace weft
