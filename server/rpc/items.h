// Conversions that the handlers for storing and reading items share.
#pragma once

#include "server/collection/ingest_pipeline.h"
#include "server/rpc/handlers.h"
#include "weft/v1/items.pb.h"

namespace weft::rpc {

IngestRules RulesOf(const v1::NewItem& item);
// Without its image.
Item ItemFrom(const v1::NewItem& item);
v1::IngestResponse ResponseTo(const IngestResult& result);

}  // namespace weft::rpc
