// Serves the console, the JSON gateway, health checks and metrics over HTTP.
#pragma once

#include <memory>
#include <string>

#include "base/status.h"

namespace weft {
namespace rpc {
class Service;
}

class HttpServer {
 public:
  // `service` must outlive the server. Port 0 takes any free one. UNAVAILABLE if it is taken.
  static absl::StatusOr<std::unique_ptr<HttpServer>> Start(rpc::Service& service,
                                                           const std::string& address);

  // Cancels the calls under way, and waits for them.
  ~HttpServer();

  // With the port that was taken.
  const std::string& url() const { return url_; }

 private:
  struct Parts;

  HttpServer();

  std::unique_ptr<Parts> parts_;
  std::string url_;
};

}  // namespace weft
