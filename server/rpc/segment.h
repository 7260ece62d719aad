// The handler for Segment. proto/weft/v1 has its contract.
#pragma once

#include "server/rpc/call.h"
#include "weft/v1/segment.pb.h"

namespace weft::rpc {

absl::Status Handle(const Call& call, const v1::SegmentRequest& request,
                    const Writer<v1::SegmentResponse>& write);

}  // namespace weft::rpc
