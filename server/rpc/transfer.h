// Handlers for exporting, importing and rebuilding. proto/weft/v1 has their contracts.
#pragma once

#include "server/rpc/call.h"
#include "weft/v1/transfer.pb.h"

namespace weft::rpc {

absl::Status Handle(const Call& call, const v1::ExportRequest& request,
                    v1::ExportResponse& response);
absl::Status Handle(const Call& call, const v1::ImportRequest& request,
                    v1::ImportResponse& response);
absl::Status Handle(const Call& call, const v1::RebuildRequest& request,
                    const Writer<v1::RebuildResponse>& write);

absl::StatusOr<ItemWrite> FromProto(const v1::ExportedItem& given);

}  // namespace weft::rpc
