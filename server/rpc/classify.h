// Conversions that the handlers for classifying, clustering, evaluating and tuning share.
#pragma once

#include "server/rpc/handlers.h"
#include "weft/v1/classify.pb.h"

namespace weft::rpc {

absl::StatusOr<ClassifierOptions> FromProto(const v1::ClassifierOptions& options);

}  // namespace weft::rpc
