// Handlers for making and comparing signatures. proto/weft/v1 has their contracts.
#pragma once

#include "server/rpc/call.h"
#include "weft/v1/search.pb.h"

namespace weft::rpc {

absl::Status Handle(const Call& call, const v1::SearchRequest& request,
                    v1::SearchResponse& response);
absl::Status Handle(const Call& call, const v1::BatchSearchRequest& request,
                    v1::BatchSearchResponse& response);
absl::Status Handle(const Call& call, const v1::FindDuplicatesRequest& request,
                    const Writer<v1::FindDuplicatesResponse>& write);
absl::Status Handle(const Call& call, const v1::ExtractRequest& request,
                    v1::ExtractResponse& response);
absl::Status Handle(const Call& call, const v1::CompareRequest& request,
                    v1::CompareResponse& response);

}  // namespace weft::rpc
