#include "server/store/postgres/reconcile.h"

#include <utility>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "server/store/postgres/set_up.h"
#include "server/store/store.h"

namespace weft::postgres {
namespace {

// A round opens several connections to each shard, and what it looks for is rare.
constexpr std::chrono::seconds kPause{30}, kPauseAfterFailure{2};

// A collection that is being made is on the shards before the coordinator has committed it. Whoever
// makes one shares this lock.
absl::StatusOr<Rows> Unknown(Session& session) {
  WEFT_RETURN_IF_ERROR(session.Run("SELECT pg_advisory_xact_lock(0, 0)"));
  return session.Query("SELECT generation, name, record FROM weft.unknown_collections()");
}

absl::StatusOr<std::optional<std::string>> RecordOf(Session& session, const std::string& name) {
  WEFT_ASSIGN_OR_RETURN(const Rows rows,
                        session.Query("SELECT record FROM weft.collections WHERE name = $1",
                                      {Parameter::Bytes(name)}));
  return rows.size() == 0 ? std::nullopt : std::optional<std::string>(rows.Bytes(0, 0));
}

absl::StatusOr<std::string> FreeName(Session& session, std::string name, std::int64_t generation) {
  if (name.empty()) name = fmt::format("adopted-{}", generation);
  while (true) {
    WEFT_ASSIGN_OR_RETURN(const std::optional<std::string> taken, RecordOf(session, name));
    if (!taken) return name;
    name += fmt::format("-{}", generation);
  }
}

}  // namespace

void Reconciler::RunIfDue() {
  if (std::chrono::steady_clock::now() < due_) return;
  const absl::Status status = Run();
  // Readiness reports a database that is away.
  if (!status.ok() && !absl::IsUnavailable(status))
    spdlog::warn("the coordinator was not compared with the shards: {}", MessageOf(status));
  due_ = std::chrono::steady_clock::now() +
         (absl::IsUnavailable(status) ? kPauseAfterFailure : kPause);
}

absl::Status Reconciler::Run() {
  // The dump that the coordinator was restored from may have an older format.
  WEFT_RETURN_IF_ERROR(pool_.Transact(Migrate));
  std::vector<std::string> unknown;
  WEFT_RETURN_IF_ERROR(pool_.Transact([&](Session& session) -> absl::Status {
    WEFT_ASSIGN_OR_RETURN(const Rows rows, Unknown(session));
    for (int row = 0; row < rows.size(); ++row) {
      unknown.push_back(rows.Bytes(row, 1).empty() ? fmt::format("items_{}", rows.Integer(row, 0))
                                                   : fmt::format("'{}'", rows.Bytes(row, 1)));
    }
    return absl::OkStatus();
  }));
  {
    const MutexLock lock(mutex_);
    unknown_ = std::move(unknown);
  }
  WEFT_RETURN_IF_ERROR(pool_.Query("CALL weft.reconcile()").status());
  WEFT_RETURN_IF_ERROR(pool_.Query("CALL weft.sweep()").status());
  return pool_
      .Query("DELETE FROM weft.receipts WHERE made < now() - make_interval(hours => $1)",
             {Parameter::Number(Receipt::kLifetime.count())})
      .status();
}

std::optional<Trouble> Reconciler::trouble() const {
  const MutexLock lock(mutex_);
  if (unknown_.empty()) return std::nullopt;
  return Trouble{.cause = "unknown_tables",
                 .message = fmt::format("the shards hold collections that the coordinator does not "
                                        "know: {}; run weftd once with --adopt to take them back",
                                        fmt::join(unknown_, ", "))};
}

absl::StatusOr<std::vector<std::string>> AdoptUnknown(Pool& pool, const std::string& like) {
  std::vector<std::string> names;
  const auto adopt = [&](Session& session) -> absl::Status {
    WEFT_RETURN_IF_ERROR(Migrate(session));
    WEFT_ASSIGN_OR_RETURN(const std::optional<std::string> model, RecordOf(session, like));
    if (!like.empty() && !model) return NoSuchCollection(like);
    WEFT_ASSIGN_OR_RETURN(const Rows rows, Unknown(session));
    for (int row = 0; row < rows.size(); ++row) {
      const std::int64_t generation = rows.Integer(row, 0);
      const std::string_view own = rows.Bytes(row, 2);
      if (own.empty() && !model) {
        spdlog::warn(
            "items_{} does not say how its signatures were made; create a collection with the "
            "same settings, and name it with --adopt-like",
            generation);
        continue;
      }
      WEFT_ASSIGN_OR_RETURN(names.emplace_back(),
                            FreeName(session, std::string(rows.Bytes(row, 1)), generation));
      WEFT_RETURN_IF_ERROR(
          session.Run("CALL weft.adopt($1, $2, $3)",
                      {Parameter::Number(generation), Parameter::Bytes(names.back()),
                       Parameter::Bytes(own.empty() ? *model : own)}));
    }
    return absl::OkStatus();
  };
  WEFT_RETURN_IF_ERROR(pool.Transact(adopt));
  return names;
}

}  // namespace weft::postgres
