// The store that any number of replicas share: PostgreSQL with pgvector, sharded by postgres_fdw.
#pragma once

#include <memory>

#include "server/store/postgres/session.h"
#include "server/store/store.h"

namespace weft::postgres {

// Fails if the database cannot be reached, or was not set up.
absl::StatusOr<std::unique_ptr<Store>> OpenStore(std::shared_ptr<Pool> pool);

}  // namespace weft::postgres
