#include "server/store/postgres/changes.h"

#include <algorithm>

#include <absl/random/random.h>
#include <fmt/format.h>

namespace weft::postgres {
namespace {

constexpr int kCounters = 64;
// Each counter keeps this many. A replica that is some 260,000 writes behind reads everything
// again.
constexpr int kChangesKept = 4096;

}  // namespace

absl::Status LogChanges(Session& session, const Tables& tables,
                        const std::vector<std::string>& ids) {
  if (ids.empty()) return absl::OkStatus();
  thread_local absl::InsecureBitGen random;
  return session.Run(
      "WITH counted AS (INSERT INTO weft.revisions AS old VALUES ($1, $2, "
      "cardinality($3::bytea[])) "
      "ON CONFLICT (generation, slot) DO UPDATE SET writes = old.writes + excluded.writes "
      "RETURNING writes), "
      "logged AS (INSERT INTO weft.changes SELECT $1, $2, writes, $3 FROM counted) "
      "DELETE FROM weft.changes WHERE generation = $1 AND slot = $2 AND writes < (SELECT writes - "
      "$4 FROM counted)",
      {tables.generation(), Parameter::Number(absl::Uniform(random, 0, kCounters)),
       Parameter::ByteStrings(ids), Parameter::Number(kChangesKept)});
}

void LogUnknownChange(Pool& pool, const Tables& tables) {
  pool.RunWhenPossible(
      fmt::format("INSERT INTO weft.revisions AS old SELECT generation, 0, 1 FROM weft.collections "
                  "WHERE generation = {} "
                  "ON CONFLICT (generation, slot) DO UPDATE SET writes = old.writes + 1",
                  tables.generation().bytes));
  pool.RunWhatIsWaiting();
}

absl::StatusOr<Changes> ReadChanges(Pool& pool, const Tables& tables, const Revision& since) {
  pool.RunWhatIsWaiting();
  // One statement sees the counters and the log at one moment.
  WEFT_ASSIGN_OR_RETURN(
      const Rows rows, pool.Query("SELECT counter.slot, counter.writes, id FROM weft.collections "
                                  "LEFT JOIN weft.revisions AS counter USING (generation) "
                                  "LEFT JOIN LATERAL (SELECT unnest(ids) AS id FROM weft.changes "
                                  "WHERE changes.generation = $1 "
                                  "AND changes.slot = counter.slot AND changes.writes > "
                                  "($2::bigint[])[counter.slot + 1]) AS logged ON true "
                                  "WHERE generation = $1",
                                  {tables.generation(),
                                   Parameter::Text(fmt::format("{{{}}}", fmt::join(since, ",")))}));
  if (rows.size() == 0) return NoSuchCollection(tables.name());
  Revision now(kCounters), reached = since;
  std::vector<std::string> ids;
  for (int row = 0; row < rows.size(); ++row) {
    now.at(rows.Integer(row, 0)) = rows.Integer(row, 1);
    if (rows.Bytes(row, 2).empty()) continue;
    ids.emplace_back(rows.Bytes(row, 2));
    ++reached.at(rows.Integer(row, 0));
  }
  if (reached != now) return Changes{.revision = now};
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return Changes{.revision = now, .ids = std::move(ids)};
}

}  // namespace weft::postgres
