// The service's calls as POST /v1/METHOD, in protobuf's JSON mapping. docs/api.md describes them.
#pragma once

#include <atomic>

#include <httplib.h>

namespace weft {
namespace rpc {
class Service;
}

// Calls are cancelled once `stopping` is true. It and `service` must outlive `server`.
void AddGateway(httplib::Server& server, rpc::Service& service, const std::atomic<bool>& stopping);

}  // namespace weft
