// Handlers for collections. proto/weft/v1 has their contracts.
#pragma once

#include "server/rpc/call.h"
#include "weft/v1/collections.pb.h"

namespace weft::rpc {

absl::Status Handle(const Call& call, const v1::CreateCollectionRequest& request,
                    v1::CreateCollectionResponse& response);
absl::Status Handle(const Call& call, const v1::DescribeCollectionRequest& request,
                    v1::DescribeCollectionResponse& response);
absl::Status Handle(const Call& call, const v1::ListCollectionsRequest& request,
                    v1::ListCollectionsResponse& response);
absl::Status Handle(const Call& call, const v1::CalibrateCollectionRequest& request,
                    v1::CalibrateCollectionResponse& response);
absl::Status Handle(const Call& call, const v1::DropCollectionRequest& request,
                    v1::DropCollectionResponse& response);

}  // namespace weft::rpc
