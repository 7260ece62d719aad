// Serves the handlers over gRPC.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/status.h"
#include "server/trouble.h"

namespace weft {
namespace rpc {
class Service;
}

class GrpcServer {
 public:
  // `service` must outlive the server. Port 0 takes any free one.
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(rpc::Service& service,
                                                           const std::string& address);

  // Reports itself unhealthy, gives the calls under way a few seconds, then cancels them and waits.
  ~GrpcServer();

  // With the port that was taken.
  const std::string& address() const { return address_; }

  // Sets what gRPC's health service says, from Service::CheckHealth.
  void SetHealth(const absl::StatusOr<std::vector<Trouble>>& health);

 private:
  struct Parts;

  GrpcServer();

  std::unique_ptr<Parts> parts_;
  std::string address_;
};

}  // namespace weft
