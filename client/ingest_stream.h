// The client's side of the Ingest stream. Not part of the library's interface.
#pragma once

#include "client/connection.h"

namespace weft {

absl::Status RunIngestJob(const Connection& connection, const IngestJob& job);

}  // namespace weft
