// Serves the handlers over gRPC.
#pragma once

#include <memory>
#include <string>

#include "base/status.h"
#include "server/scene/spool.h"
#include "server/store/store.h"

namespace weft {

class GrpcServer {
 public:
  // `store` and `spool` must outlive the server. Port 0 takes any free one.
  static absl::StatusOr<std::unique_ptr<GrpcServer>> Start(Store& store, Spool& spool,
                                                           const std::string& address);

  // Reports itself unhealthy, gives the calls under way a few seconds, then cancels them and waits.
  ~GrpcServer();

  // With the port that was taken.
  const std::string& address() const { return address_; }

 private:
  struct Parts;

  GrpcServer();

  std::unique_ptr<Parts> parts_;
  std::string address_;
};

}  // namespace weft
