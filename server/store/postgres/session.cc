#include "server/store/postgres/session.h"

#include <endian.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/cord.h>
#include <libpq-fe.h>

namespace weft::postgres {
namespace {

// In PostgreSQL's binary form, which needs no escaping.
Parameter ArrayOf(Oid type, const std::vector<std::string>& elements) {
  Parameter array{.binary = true};
  const auto add = [&](std::size_t number) {
    const auto bytes = std::bit_cast<std::array<char, 4>>(htobe32(number));
    array.bytes.append(bytes.data(), bytes.size());
  };
  // One dimension, no NULLs, the type, the length, and the first index.
  for (const std::size_t field : {1UL, 0UL, std::size_t{type}, elements.size(), 1UL}) add(field);
  for (const std::string& element : elements) {
    add(element.size());
    array.bytes += element;
  }
  return array;
}

std::string Trimmed(const char* message) {
  return std::string(absl::StripAsciiWhitespace(message));
}

constexpr const char* kCausePayload = "weft.postgres.cause";

// Marks a failure for the pool, which reports it as the store's trouble.
absl::Status RefusesWrites(const char* cause, absl::Status status) {
  status.SetPayload(kCausePayload, absl::Cord(cause));
  return status;
}

}  // namespace

Parameter Parameter::Texts(const std::vector<std::string>& texts) { return ArrayOf(25, texts); }
Parameter Parameter::ByteStrings(const std::vector<std::string>& strings) {
  return ArrayOf(17, strings);
}

Rows::Rows(PGresult* result) : result_(result, PQclear) {}

int Rows::size() const { return PQntuples(result_.get()); }

std::string_view Rows::Bytes(int row, int column) const {
  return {PQgetvalue(result_.get(), row, column),
          static_cast<std::size_t>(PQgetlength(result_.get(), row, column))};
}

std::int64_t Rows::Integer(int row, int column) const {
  const std::string_view bytes = Bytes(row, column);
  std::uint64_t value = 0;
  if (bytes.empty()) return 0;
  std::memcpy(&value, bytes.data(), std::min(bytes.size(), sizeof value));
  return static_cast<std::int64_t>(be64toh(value)) >> (8 * (sizeof value - bytes.size()));
}

double Rows::Real(int row, int column) const { return std::bit_cast<double>(Integer(row, column)); }

absl::StatusOr<std::map<std::string, std::string>> ParseUrl(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  std::map<std::string, std::string> options;
  for (const PQconninfoOption* one = parsed.get(); one != nullptr && one->keyword != nullptr;
       ++one) {
    if (one->val != nullptr) options[one->keyword] = one->val;
  }
  // Part of a password with a / or an @ ends up in one of these, which libpq's errors quote.
  const auto spoilt = [](const std::pair<std::string, std::string>& option) {
    const auto& [key, value] = option;
    return key == "port" ? value.find_first_not_of("0123456789,") != std::string::npos
                         : (key == "host" || key == "dbname") && value.contains('@');
  };
  if (parsed != nullptr && std::ranges::none_of(options, spoilt)) return options;
  return InvalidArgument(
      "it is not a URL such as postgresql://USER:PASSWORD@HOST:PORT/DATABASE; in a password, write "
      "/ as %2F and @ as %40");
}

absl::StatusOr<std::unique_ptr<Session>> Session::Connect(const std::string& url) {
  WEFT_RETURN_IF_ERROR(About("the store", ParseUrl(url).status()));
  // What the URL says takes the place of these.
  const std::array<const char*, 6> keys{"connect_timeout", "tcp_user_timeout", "keepalives_idle",
                                        "application_name", "dbname"};
  const std::array<const char*, 6> values{"5", "20000", "10", "weftd", url.c_str()};
  std::unique_ptr<Session> session(new Session(PQconnectdbParams(keys.data(), values.data(), 1)));
  if (PQstatus(session->connection_) != CONNECTION_OK)
    return Unavailable("cannot reach PostgreSQL: {}",
                       Trimmed(PQerrorMessage(session->connection_)));
  // A write is acknowledged only once it is durable, whatever the database's own default. The
  // locks of a replica that vanishes go within a minute, and not after two hours.
  WEFT_RETURN_IF_ERROR(session->RunScript(
      "SET client_min_messages = error; SET jit = off; SET enable_partitionwise_aggregate = on; "
      "SET default_transaction_isolation = 'read committed'; SET search_path = public; "
      "SET tcp_keepalives_idle = 20; SET tcp_keepalives_interval = 10; "
      "SET tcp_keepalives_count = 3; SET tcp_user_timeout = 50000; "
      "SELECT set_config('synchronous_commit', 'on', false) WHERE "
      "current_setting('synchronous_commit') = 'off'"));
  return session;
}

Session::~Session() { PQfinish(connection_); }

absl::StatusOr<Rows> Session::Checked(PGresult* result) const {
  Rows rows(result);
  if (PQresultStatus(result) == PGRES_TUPLES_OK || PQresultStatus(result) == PGRES_COMMAND_OK)
    return rows;
  const auto field = [&](int which) {
    const char* text = PQresultErrorField(result, which);
    return std::string(text == nullptr ? "" : text);
  };
  const std::string state = field(PG_DIAG_SQLSTATE);
  const std::string message =
      state.empty()
          ? Trimmed(PQerrorMessage(connection_))
          : Trimmed(
                (field(PG_DIAG_MESSAGE_PRIMARY) + "; " + field(PG_DIAG_MESSAGE_DETAIL)).c_str());
  if (state == "08001" && message.contains("password")) {
    return Unavailable(
        "a shard refuses the coordinator's password; run weftd --set-up again, with the shards' "
        "new URLs: {}",
        message);
  }
  // The classes are a lost connection, a shutdown, a deadlock, and a lack of room or of
  // connections.
  if (state.empty() || state.starts_with("08") || state.starts_with("57") ||
      state.starts_with("40"))
    return Unavailable("PostgreSQL or one of its shards is unavailable: {}", message);
  if (state == "53100")
    return RefusesWrites("disk_full", ResourceExhausted("PostgreSQL's disk is full: {}", message));
  if (state == "58030")
    return RefusesWrites("io_error", Unavailable("PostgreSQL cannot use its disk: {}", message));
  if (state == "25006")
    return RefusesWrites("database_read_only", Unavailable("PostgreSQL is read-only: {}", message));
  if (state.starts_with("53")) return ResourceExhausted("PostgreSQL is full: {}", message);
  // postgres_fdw names the query that it sent when the error is a shard's.
  if (state == "42P01" && field(PG_DIAG_CONTEXT).contains("SQL"))
    return DataLoss("a shard lacks one of the collection's tables: {}", message);
  if (state == "42P01") return NotFound("the collection was dropped ({})", message);
  return Internal("PostgreSQL failed with {}: {}", state, message);
}

absl::StatusOr<Rows> Session::Query(const std::string& sql,
                                    const std::vector<Parameter>& parameters) {
  std::vector<const char*> values;
  std::vector<int> lengths, formats;
  for (const Parameter& parameter : parameters) {
    values.push_back(parameter.bytes.c_str());
    lengths.push_back(static_cast<int>(parameter.bytes.size()));
    formats.push_back(parameter.binary ? 1 : 0);
  }
  return Checked(PQexecParams(connection_, sql.c_str(), static_cast<int>(values.size()), nullptr,
                              values.data(), lengths.data(), formats.data(), 1));
}

absl::Status Session::RunScript(const std::string& statements) {
  return Checked(PQexec(connection_, statements.c_str())).status();
}

absl::Status Session::Transact(const std::function<absl::Status(Session&)>& work) {
  WEFT_RETURN_IF_ERROR(Run("BEGIN"));
  absl::Status status = work(*this);
  status.Update(Run(status.ok() ? "COMMIT" : "ROLLBACK"));
  return status;
}

bool Session::Idle() {
  // A server that has gone leaves its last words, and then the end of the stream.
  return PQconsumeInput(connection_) + PQconsumeInput(connection_) == 2 &&
         PQtransactionStatus(connection_) == PQTRANS_IDLE;
}

absl::Status Pool::Use(const std::function<absl::Status(Session&)>& work) {
  WEFT_ASSIGN_OR_RETURN(const Gate::Permit permit, gate_.Enter(1, [] { return false; }));
  std::unique_ptr<Session> session;
  for (const MutexLock lock(mutex_); !idle_.empty() && session == nullptr; idle_.pop_back()) {
    if (idle_.back()->Idle()) session = std::move(idle_.back());
  }
  if (session == nullptr) {
    WEFT_ASSIGN_OR_RETURN(session, Session::Connect(url_));
  }
  absl::Status status = work(*session);
  const MutexLock lock(mutex_);
  idle_.push_back(std::move(session));
  if (const auto cause = status.GetPayload(kCausePayload)) {
    trouble_ = {.cause = std::string(*cause),
                .message = std::string(MessageOf(status)),
                .stops_writes = true};
  }
  return status;
}

void Pool::RunWhenPossible(std::string sql) {
  const MutexLock lock(mutex_);
  waiting_.insert(std::move(sql));
}

void Pool::RunWhatIsWaiting() {
  std::set<std::string> statements;
  {
    const MutexLock lock(mutex_);
    statements.swap(waiting_);
  }
  for (const std::string& sql : statements) {
    if (!Query(sql).ok()) RunWhenPossible(sql);
  }
}

std::optional<Trouble> Pool::trouble() const {
  const MutexLock lock(mutex_);
  return trouble_;
}

void Pool::CheckWhetherWritesWork() {
  if (!trouble()) return;
  // With this many random ids, every shard gets some.
  const absl::Status probed = Transact([](Session& session) {
    return session.RunScript(
        "INSERT INTO weft.probe SELECT uuid_send(gen_random_uuid()) FROM generate_series(1, 20 * "
        "(SELECT count(*) FROM weft.shards)); DELETE FROM weft.probe; UPDATE weft.format SET "
        "version = version");
  });
  const MutexLock lock(mutex_);
  if (probed.ok()) trouble_.reset();
}

absl::StatusOr<Rows> Pool::Query(const std::string& sql, const std::vector<Parameter>& parameters) {
  absl::StatusOr<Rows> rows;
  WEFT_RETURN_IF_ERROR(
      Use([&](Session& session) { return (rows = session.Query(sql, parameters)).status(); }));
  return rows;
}

absl::Status Pool::Transact(const std::function<absl::Status(Session&)>& work) {
  return Use([&](Session& session) { return session.Transact(work); });
}

}  // namespace weft::postgres
