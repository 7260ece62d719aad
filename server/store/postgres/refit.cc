#include "server/store/postgres/refit.h"

#include <algorithm>

#include <spdlog/spdlog.h>

namespace weft::postgres {
namespace {

// Below this, a replica reads all the items and scans them.
constexpr std::int64_t kFewestItems = 1000;
// As in the index in memory, a basis is refitted when the collection has grown eightfold.
constexpr int kGrowth = 7;
// Each takes a lock, and a session has room for 64 on average.
constexpr int kItemsAtOnce = 64;

absl::Status Postpone(Session& session, const Tables& tables, std::int64_t writes) {
  return session.Run(
      "UPDATE weft.collections SET refit_at = weft.revision(generation) + $2 WHERE generation = $1",
      {tables.generation(), Parameter::Number(writes)});
}

absl::StatusOr<Sketching::NewBasis> FitBasis(Session& session, const Tables& tables,
                                             const Sketching& sketching, std::int64_t count) {
  // Versions are random, so this is a fair sample that the shards can take.
  WEFT_ASSIGN_OR_RETURN(
      const std::vector<ItemRecord> records,
      Tables::RecordsOf(session.Query(
          fmt::format(
              "SELECT id, record FROM {} WHERE (version >> 1) % $1::bigint = 0 ORDER BY version",
              tables.items()),
          {Parameter::Number((count / sketching.sample_size()) + 1)})));
  if (records.empty()) return Aborted("its items were deleted meanwhile");
  return sketching.Fit(records);
}

absl::Status AddBasis(Session& session, const Tables& tables, std::int64_t basis,
                      const Sketching::NewBasis& fitted, std::int64_t count) {
  WEFT_RETURN_IF_ERROR(tables.LockForWriting(session, true).status());
  WEFT_RETURN_IF_ERROR(session.Run(
      "CALL weft.create_sketches($1, $2, $3)",
      {tables.generation(), Parameter::Number(basis), Parameter::Number(fitted.dimension)}));
  WEFT_RETURN_IF_ERROR(tables.PutExtra(session, "basis", std::to_string(basis), fitted.bytes));
  WEFT_RETURN_IF_ERROR(
      session.Run("UPDATE weft.collections SET next_basis = $2 WHERE generation = $1",
                  {tables.generation(), Parameter::Number(basis)}));
  return Postpone(session, tables, kGrowth * count);
}

// Returns the new basis, or 0 if none is due.
absl::StatusOr<int> Begin(Session& session, const Tables& tables, const Sketching& sketching) {
  WEFT_ASSIGN_OR_RETURN(
      const Rows state,
      session.Query("SELECT next_basis, (SELECT count(*) + 1 FROM weft.extras WHERE generation = "
                    "$1 AND kind = 'basis'), weft.revision(generation) - refit_at FROM "
                    "weft.collections WHERE generation = $1",
                    {tables.generation()}));
  if (state.size() == 0) return 0;
  if (state.Integer(0, 0) != 0 || state.Integer(0, 2) < 0) return state.Integer(0, 0);
  WEFT_ASSIGN_OR_RETURN(const Rows counted,
                        session.Query("SELECT count(*) FROM " + tables.items()));
  const std::int64_t count = counted.Integer(0, 0), basis = state.Integer(0, 1);
  if (count < kFewestItems || sketching.sample_size() == 0) {
    WEFT_RETURN_IF_ERROR(
        Postpone(session, tables, count < kFewestItems ? kFewestItems / 20 : kGrowth * count));
    return 0;
  }
  WEFT_ASSIGN_OR_RETURN(const auto fitted, FitBasis(session, tables, sketching, count));
  WEFT_RETURN_IF_ERROR(session.Transact(
      [&](Session& within) { return AddBasis(within, tables, basis, fitted, count); }));
  return basis;
}

// Sketches those of `ids` that no writer has.
absl::Status Fill(Session& session, const Tables& tables, int basis, const Sketching& sketching,
                  std::vector<std::string> ids) {
  WEFT_RETURN_IF_ERROR(tables.LockForWriting(session).status());
  WEFT_RETURN_IF_ERROR(tables.LockItems(session, ids));
  WEFT_ASSIGN_OR_RETURN(const Rows done,
                        session.Query(fmt::format("SELECT id FROM {} WHERE id = ANY($1::bytea[])",
                                                  tables.sketches(basis)),
                                      {Parameter::ByteStrings(ids)}));
  for (int row = 0; row < done.size(); ++row) std::erase(ids, done.Bytes(row, 0));
  WEFT_ASSIGN_OR_RETURN(std::vector<ItemRecord> records, tables.Read(session, ids));
  std::vector<ItemWrite> writes(records.size());
  std::vector<const ItemWrite*> pointers(records.size());
  for (std::size_t i = 0; i < records.size(); ++i) {
    writes[i].record = std::move(records[i]);
    pointers[i] = &writes[i];
  }
  return tables.InsertSketches(session, basis, pointers, sketching);
}

// A search that still names the old table fails to find it, and then looks up the new one.
absl::Status Switch(Session& session, const Tables& tables) {
  WEFT_ASSIGN_OR_RETURN(const Bases bases, tables.LockForWriting(session, true));
  if (bases.current != 0)
    WEFT_RETURN_IF_ERROR(Tables::Drop(session, tables.sketches(bases.current)));
  return session.Run(
      "UPDATE weft.collections SET basis = next_basis, next_basis = 0 WHERE generation = $1",
      {tables.generation()});
}

}  // namespace

absl::Status RefitSketches(const Pool& pool, const Tables& tables, const Sketching& sketching,
                           const std::stop_token& stop) {
  WEFT_ASSIGN_OR_RETURN(const std::unique_ptr<Session> session, pool.Dedicated());
  WEFT_ASSIGN_OR_RETURN(const Rows locked,
                        session->Query("SELECT pg_try_advisory_lock($1, $2)::int",
                                       {Parameter::Number(+Tables::kRefit), tables.generation()}));
  WEFT_ASSIGN_OR_RETURN(const int basis,
                        locked.Integer(0, 0) == 0 ? 0 : Begin(*session, tables, sketching));
  if (basis == 0) return absl::OkStatus();
  for (std::string after;;) {
    if (stop.stop_requested()) return absl::OkStatus();
    WEFT_ASSIGN_OR_RETURN(
        const Rows page,
        session->Query(fmt::format("SELECT id FROM {} WHERE id > $1::bytea ORDER BY id LIMIT $2",
                                   tables.items()),
                       {Parameter::Bytes(after), Parameter::Number(kItemsAtOnce)}));
    if (page.size() == 0) break;
    std::vector<std::string> ids(page.size());
    for (int row = 0; row < page.size(); ++row) ids[row] = page.Bytes(row, 0);
    after = ids.back();
    WEFT_RETURN_IF_ERROR(session->Transact(
        [&](Session& within) { return Fill(within, tables, basis, sketching, ids); }));
  }
  WEFT_RETURN_IF_ERROR(session->Transact([&](Session& within) { return Switch(within, tables); }));
  spdlog::info("searches of '{}' now use basis {}", tables.name(), basis);
  return session->Run("CALL weft.sweep()");
}

}  // namespace weft::postgres
