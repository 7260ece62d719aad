// The handler for the server's own state. proto/weft/v1 has its contract.
#pragma once

#include "server/rpc/call.h"
#include "weft/v1/status.pb.h"

namespace weft::rpc {

absl::Status Handle(const Call& call, const v1::GetStatusRequest& request,
                    v1::GetStatusResponse& response);

}  // namespace weft::rpc
