// Conversions that the handlers for exporting, importing and rebuilding share.
#pragma once

#include "server/rpc/handlers.h"
#include "weft/v1/transfer.pb.h"

namespace weft::rpc {

absl::StatusOr<ItemWrite> FromProto(const v1::ExportedItem& given);

}  // namespace weft::rpc
