// The log of which items have changed, from which each replica keeps its index up to date.
//
// A collection has 64 counters of writes, so that writers seldom wait for the same row. A
// transaction adds to one of them, and logs its ids under the count that it reaches. If the log has
// fewer ids than the counters have risen by, some were forgotten or never logged, and the reader is
// told so.
#pragma once

#include <string>
#include <vector>

#include "server/store/postgres/tables.h"

namespace weft::postgres {

// Call it last in the transaction that changes the items, since it locks a counter.
absl::Status LogChanges(Session& session, const Tables& tables,
                        const std::vector<std::string>& ids);

// Call it after a write that may have reached a shard without being logged.
void LogUnknownChange(Pool& pool, const Tables& tables);

// As ItemStore::ChangesSince.
absl::StatusOr<Changes> ReadChanges(Pool& pool, const Tables& tables, const Revision& since);

}  // namespace weft::postgres
