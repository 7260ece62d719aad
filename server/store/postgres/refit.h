// Fitting a collection's sketch basis, and filling its table, while searches and writes go on.
#pragma once

#include <stop_token>

#include "server/store/postgres/tables.h"

namespace weft::postgres {

// Does nothing if another replica is at it, and goes on from where one that stopped left off.
// Writers fill both tables from the moment the new one exists. Searches move to it once it is
// whole.
absl::Status Refit(const Pool& pool, const Tables& tables, const std::stop_token& stop);

}  // namespace weft::postgres
