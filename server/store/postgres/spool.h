// Uploads in the database, so that any replica can take the next chunk, or use the whole.
#pragma once

#include <memory>

#include "server/scene/spool.h"
#include "server/store/postgres/session.h"

namespace weft::postgres {

// A lease is a nameless temporary file, which GDAL needs to read by windows.
std::unique_ptr<Spool> MakeSpool(std::shared_ptr<Pool> pool, std::uint64_t limit);

}  // namespace weft::postgres
