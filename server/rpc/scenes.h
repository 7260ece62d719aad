// Handlers for scenes. proto/weft/v1 has their contracts.
#pragma once

#include "server/rpc/call.h"
#include "weft/v1/scenes.pb.h"

namespace weft::rpc {

absl::Status Handle(const Call& call, const v1::UploadRequest& request,
                    v1::UploadResponse& response);
absl::Status Handle(const Call& call, const v1::IngestSceneRequest& request,
                    const Writer<v1::IngestSceneResponse>& write);
absl::Status Handle(const Call& call, const v1::ClassifySceneRequest& request,
                    const Writer<v1::ClassifySceneResponse>& write);
absl::Status Handle(const Call& call, const v1::GetSceneRequest& request,
                    v1::GetSceneResponse& response);
absl::Status Handle(const Call& call, const v1::DeleteSceneRequest& request,
                    v1::DeleteSceneResponse& response);

}  // namespace weft::rpc
