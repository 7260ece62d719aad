// Conditional writes of items.
#pragma once

#include <vector>

#include "server/store/postgres/tables.h"

namespace weft::postgres {

// Refuses an id that is too long for PostgreSQL's indexes.
absl::Status CheckIdLength(std::string_view id);

// As ItemStore::Write.
std::vector<absl::Status> WriteItems(Pool& pool, const Tables& tables,
                                     std::span<const ItemWrite> writes, const Sketching& sketching);

}  // namespace weft::postgres
