// Fitting a collection's sketch basis, and filling its table, while searches and writes go on.
#pragma once

#include <stop_token>

#include "server/store/postgres/tables.h"

namespace weft::postgres {

// As SketchTables::Refit. Writers fill both tables from the moment the new one exists. Searches
// move to it once it is whole.
absl::Status RefitSketches(const Pool& pool, const Tables& tables, const Sketching& sketching,
                           const std::stop_token& stop);

}  // namespace weft::postgres
