// The service's calls as POST /v1/METHOD, in protobuf's JSON mapping. docs/api.md describes them.
#pragma once

#include <atomic>

#include <httplib.h>

#include "base/limits.h"

namespace weft {
namespace rpc {
class Service;
}

// The largest message, in base 64.
inline constexpr std::size_t kMaxBodyBytes = std::size_t{kMaxMessageBytes} / 3 * 4;

// Calls are cancelled once `stopping` is true. It and `service` must outlive `server`.
void AddGateway(httplib::Server& server, rpc::Service& service, const std::atomic<bool>& stopping);

}  // namespace weft
