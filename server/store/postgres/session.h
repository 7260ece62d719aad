// The thin layer over libpq that the PostgreSQL store is built on.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/mutex.h"
#include "base/status.h"
#include "server/guard/gate.h"
#include "server/trouble.h"

struct pg_conn;
struct pg_result;

namespace weft::postgres {

// The value of a $n, whose type the statement gives with a cast.
struct Parameter {
  static Parameter Text(std::string text) { return {.bytes = std::move(text)}; }
  static Parameter Number(std::integral auto number) { return Text(std::to_string(number)); }
  static Parameter Bytes(std::string_view bytes) {
    return {.bytes = std::string(bytes), .binary = true};
  }
  // For a text[], and for a bytea[].
  static Parameter Texts(const std::vector<std::string>& texts);
  static Parameter ByteStrings(const std::vector<std::string>& strings);

  std::string bytes;
  bool binary = false;
};

class Rows {
 public:
  explicit Rows(pg_result* result);

  int size() const;
  // Of a bytea or a text. NULL is empty.
  std::string_view Bytes(int row, int column) const;
  // Of an int or a bigint, and of a float8. NULL is 0.
  std::int64_t Integer(int row, int column) const;
  double Real(int row, int column) const;

 private:
  std::shared_ptr<pg_result> result_;
};

// Its options by keyword. No error quotes any of it.
absl::StatusOr<std::map<std::string, std::string>> ParseUrl(const std::string& url);

// One connection, for one thread at a time. A lost connection or shard is UNAVAILABLE, and a table
// that is missing is NOT_FOUND.
class Session {
 public:
  static absl::StatusOr<std::unique_ptr<Session>> Connect(const std::string& url);
  ~Session();

  absl::StatusOr<Rows> Query(const std::string& sql, const std::vector<Parameter>& parameters = {});
  absl::Status Run(const std::string& sql, const std::vector<Parameter>& parameters = {}) {
    return Query(sql, parameters).status();
  }
  absl::Status RunScript(const std::string& statements);
  // Commits if `work` succeeds.
  absl::Status Transact(const std::function<absl::Status(Session&)>& work);

  // Whether it is still connected, and in no transaction.
  bool Idle();

 private:
  explicit Session(pg_conn* connection) : connection_(connection) {}

  absl::StatusOr<Rows> Checked(pg_result* result) const;

  pg_conn* connection_;
};

// Thread-safe. Work that holds a session must not ask for another.
class Pool {
 public:
  explicit Pool(std::string url) : url_(std::move(url)) {}

  absl::StatusOr<Rows> Query(const std::string& sql, const std::vector<Parameter>& parameters = {});
  absl::Status Transact(const std::function<absl::Status(Session&)>& work);
  // A session outside the pool, for a lock that is held while other work goes on.
  absl::StatusOr<std::unique_ptr<Session>> Dedicated() const { return Session::Connect(url_); }

  // Keeps a statement until RunWhatIsWaiting succeeds with it.
  void RunWhenPossible(std::string sql);
  void RunWhatIsWaiting();

  // Why the database last refused a write, until a probe finds that it takes them again.
  std::optional<Trouble> trouble() const;
  void CheckWhetherWritesWork();

 private:
  // Several replicas fit in PostgreSQL's default limit of 100 connections.
  static constexpr std::size_t kSessions = 16;

  absl::Status Use(const std::function<absl::Status(Session&)>& work);

  std::string url_;
  Gate gate_{"queries waiting for PostgreSQL", kSessions, 4096};
  mutable Mutex mutex_;
  std::optional<Trouble> trouble_ ABSL_GUARDED_BY(mutex_);
  std::set<std::string> waiting_ ABSL_GUARDED_BY(mutex_);
  std::vector<std::unique_ptr<Session>> idle_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace weft::postgres
