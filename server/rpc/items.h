// Handlers for storing and reading items. proto/weft/v1 has their contracts.
#pragma once

#include "server/collection/ingest_pipeline.h"
#include "server/rpc/call.h"
#include "weft/v1/items.pb.h"

namespace weft::rpc {

absl::Status Handle(const Call& call, const Reader<v1::IngestRequest>& read,
                    const Writer<v1::IngestResponse>& write);
absl::Status Handle(const Call& call, const v1::IngestOneRequest& request,
                    v1::IngestOneResponse& response);
absl::Status Handle(const Call& call, const v1::GetItemRequest& request,
                    v1::GetItemResponse& response);
absl::Status Handle(const Call& call, const v1::ListItemsRequest& request,
                    v1::ListItemsResponse& response);
absl::Status Handle(const Call& call, const v1::UpdateItemRequest& request,
                    v1::UpdateItemResponse& response);
absl::Status Handle(const Call& call, const v1::DeleteItemRequest& request,
                    v1::DeleteItemResponse& response);

IngestRules RulesOf(const v1::NewItem& item);
// Without its image.
Item ItemFrom(const v1::NewItem& item);
v1::IngestResponse ResponseTo(const IngestReceipt& receipt);

}  // namespace weft::rpc
