// Handlers for classifying, clustering, evaluating and tuning. proto/weft/v1 has their contracts.
#pragma once

#include "server/rpc/call.h"
#include "weft/v1/classify.pb.h"

namespace weft::rpc {

absl::Status Handle(const Call& call, const v1::ClassifyRequest& request,
                    v1::ClassifyResponse& response);
absl::Status Handle(const Call& call, const v1::ClusterRequest& request,
                    const Writer<v1::ClusterResponse>& write);
absl::Status Handle(const Call& call, const v1::EvaluateRequest& request,
                    const Writer<v1::EvaluateResponse>& write);
absl::Status Handle(const Call& call, const Reader<v1::TuneRequest>& read,
                    const Writer<v1::TuneResponse>& write);

absl::StatusOr<ClassifierOptions> FromProto(const v1::ClassifierOptions& options);

}  // namespace weft::rpc
