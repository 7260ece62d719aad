// Handlers for Inspect and Synthesize. proto/weft/v1 has their contracts.
#pragma once

#include "server/rpc/call.h"
#include "weft/v1/synthesis.pb.h"

namespace weft::rpc {

absl::Status Handle(const Call& call, const v1::InspectRequest& request,
                    v1::InspectResponse& response);
absl::Status Handle(const Call& call, const v1::PreviewRequest& request,
                    v1::PreviewResponse& response);
absl::Status Handle(const Call& call, const v1::SynthesizeRequest& request,
                    const Writer<v1::SynthesizeResponse>& write);

}  // namespace weft::rpc
