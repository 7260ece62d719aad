// Clients that write at random until the server fails them, and a model of what they were promised.
#pragma once

#include <atomic>
#include <map>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "client/client.h"
#include "core/random.h"

namespace weft::test {

class Workload {
 public:
  struct Value {
    std::string picture, label;

    friend bool operator==(const Value&, const Value&) = default;
  };
  using Contents = std::map<std::string, Value>;

  // Each writer has a collection of its own, "0", "1" and so on. The first is never dropped, and
  // may hold other items, with ids that sort after digits.
  explicit Workload(int writers);

  void Start(const std::string& address);
  // Waits for the writers, which end at their first failure, or now.
  void Stop();

  // Fails the test unless the server holds each acknowledged write, whole, and of the others all or
  // nothing. The model then follows the server.
  void Check(const Client& client);

  // What a writer left in a collection. Fails the test unless each item is whole.
  static Contents Read(const Client& client, const std::string& collection);

  std::size_t acknowledged() const { return acknowledged_; }

 private:
  struct Writer {
    std::string collection;
    Random random;
    Contents promised;
    std::map<std::string, std::optional<Value>> unanswered;
    bool dropping = false;
  };

  absl::Status Step(const Client& client, Writer& writer);
  absl::Status Ingest(const Client& client, Writer& writer);

  std::vector<std::string> pictures_;
  std::vector<Writer> writers_;
  std::atomic<std::size_t> acknowledged_ = 0;
  std::vector<std::jthread> threads_;
};

}  // namespace weft::test
