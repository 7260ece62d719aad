#include "server/store/postgres/set_up.h"

#include <memory>

#include <nlohmann/json.hpp>

#include "server/embedded_files.h"

namespace weft::postgres {
namespace {

constexpr int kFormatVersion = 2;

// As JSON objects.
struct Shard {
  std::string place, login;
};

absl::StatusOr<Shard> ShardAt(const std::string& url) {
  WEFT_ASSIGN_OR_RETURN(const auto options, ParseUrl(url));
  nlohmann::json place = nlohmann::json::object(), login = place;
  for (const auto& [key, value] : options)
    (key == "user" || key == "password" ? login : place)[key] = value;
  return Shard{.place = place.dump(), .login = login.dump()};
}

absl::StatusOr<bool> IsSetUp(Session& session) {
  WEFT_ASSIGN_OR_RETURN(const Rows rows,
                        session.Query("SELECT WHERE to_regclass('weft.format') IS NOT NULL"));
  return rows.size() > 0;
}

absl::Status CheckSameShards(Session& session, const std::vector<Shard>& shards) {
  WEFT_ASSIGN_OR_RETURN(const Rows rows,
                        session.Query("SELECT place FROM weft.shards ORDER BY number"));
  bool same = std::cmp_equal(rows.size(), shards.size());
  for (int i = 0; same && i < rows.size(); ++i)
    same = nlohmann::json::parse(rows.Bytes(i, 0)).dump() == shards[i].place;
  return same ? absl::OkStatus()
              : FailedPrecondition(
                    "the database is already set up with other shards; to change them, set up "
                    "another, and move each collection by export and import");
}

absl::Status RenewLogins(Session& session, const std::vector<Shard>& shards) {
  WEFT_RETURN_IF_ERROR(Migrate(session));
  WEFT_RETURN_IF_ERROR(CheckSameShards(session, shards));
  for (std::size_t i = 0; i < shards.size(); ++i) {
    WEFT_RETURN_IF_ERROR(
        About(fmt::format("shard {}", i + 1),
              session.Run("CALL weft.set_login($1, $2)",
                          {Parameter::Number(i), Parameter::Text(shards[i].login)})));
  }
  return absl::OkStatus();
}

absl::StatusOr<std::int64_t> FormatOf(Session& session) {
  WEFT_ASSIGN_OR_RETURN(const Rows rows, session.Query("SELECT max(version) FROM weft.format"));
  return rows.Integer(0, 0);
}

}  // namespace

absl::Status SetUp(const std::string& url, std::vector<std::string> shards) {
  if (shards.empty()) shards.push_back(url);
  std::vector<Shard> parsed(shards.size());
  for (std::size_t i = 0; i < shards.size(); ++i) {
    WEFT_ASSIGN_OR_RETURN(parsed[i], About(fmt::format("shard {}", i + 1), ShardAt(shards[i])));
  }
  WEFT_ASSIGN_OR_RETURN(const std::unique_ptr<Session> coordinator, Session::Connect(url));
  return coordinator->Transact([&](Session& session) -> absl::Status {
    WEFT_RETURN_IF_ERROR(session.Run("SELECT pg_advisory_xact_lock(0, 0)"));
    WEFT_ASSIGN_OR_RETURN(const bool done, IsSetUp(session));
    if (done) return RenewLogins(session, parsed);
    // The coordinator may be a shard too, which could not make the extension while this does.
    WEFT_ASSIGN_OR_RETURN(const std::unique_ptr<Session> aside, Session::Connect(url));
    WEFT_RETURN_IF_ERROR(aside->Run("CREATE EXTENSION IF NOT EXISTS vector WITH SCHEMA public"));
    WEFT_RETURN_IF_ERROR(session.RunScript(std::string(SqlFiles().at("format-1.sql"))));
    WEFT_RETURN_IF_ERROR(Migrate(session));
    for (std::size_t i = 0; i < parsed.size(); ++i) {
      WEFT_RETURN_IF_ERROR(
          About(fmt::format("shard {}", i + 1),
                session.Run("CALL weft.add_shard($1, $2, $3)",
                            {Parameter::Number(i), Parameter::Text(parsed[i].place),
                             Parameter::Text(parsed[i].login)})));
    }
    // Reading it shows whether every shard answers.
    return session.Run("CALL weft.create_sharded('probe', '', NULL)");
  });
}

absl::Status Migrate(Session& session) {
  WEFT_ASSIGN_OR_RETURN(const bool done, IsSetUp(session));
  if (!done)
    return FailedPrecondition(
        "the database has no Weft schema; run weftd once with --set-up, and a --shard for each "
        "shard");
  WEFT_ASSIGN_OR_RETURN(std::int64_t format, FormatOf(session));
  if (format == kFormatVersion) return absl::OkStatus();
  // Several replicas may start at once, and only the first is to do it.
  WEFT_RETURN_IF_ERROR(session.Run("SELECT pg_advisory_xact_lock(0, 0)"));
  WEFT_ASSIGN_OR_RETURN(format, FormatOf(session));
  if (format > kFormatVersion) {
    return FailedPrecondition(
        "the store has format version {}, and this Weft reads up to version {}; use a newer Weft",
        format, kFormatVersion);
  }
  while (format < kFormatVersion) {
    const std::string file = fmt::format("format-{}.sql", ++format);
    WEFT_RETURN_IF_ERROR(session.RunScript(std::string(SqlFiles().at(file))));
  }
  return absl::OkStatus();
}

}  // namespace weft::postgres
