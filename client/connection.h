// The channel behind a Client, with its deadlines and retries. Not part of the library's interface.
#pragma once

#include <chrono>
#include <memory>

#include "client/client.h"
#include "weft/v1/service.grpc.pb.h"

namespace weft {

class Connection {
 public:
  enum class Length : std::uint8_t { kShort, kLong };

  explicit Connection(ClientOptions options);

  std::chrono::milliseconds Timeout(Length length) const;

  const ClientOptions& options() const { return options_; }
  const std::shared_ptr<grpc::Channel>& channel() const { return channel_; }
  v1::WeftService::Stub& stub() const { return *stub_; }

  // Adds the token to a call, unless that would be unsafe.
  absl::Status Authorise(grpc::ClientContext& context) const;

  // Runs `attempt`, which makes one call, with a deadline and as often as Backoff allows. Each
  // attempt has the same idempotency key, so the server does the work once.
  absl::Status Retry(Length length,
                     const std::function<grpc::Status(grpc::ClientContext&)>& attempt) const;

  // Says in plain words what went wrong with the connection itself.
  absl::Status Explain(const grpc::Status& status, const grpc::ClientContext& context) const;

 private:
  ClientOptions options_;
  absl::Status token_check_;
  std::shared_ptr<grpc::Channel> channel_;
  std::unique_ptr<v1::WeftService::Stub> stub_;
};

inline bool IsPassing(const absl::Status& status) {
  return absl::IsUnavailable(status) || absl::IsResourceExhausted(status);
}

// Paces the retries of one operation.
class Backoff {
 public:
  explicit Backoff(const Connection& connection)
      : channel_(connection.channel()), budget_(connection.options().retry_for) {}

  // If `status` is worth another try and there is time left, waits and returns true.
  bool ShouldRetry(const absl::Status& status);

 private:
  std::shared_ptr<grpc::Channel> channel_;
  std::chrono::milliseconds budget_;
  std::chrono::milliseconds pause_{20};
};

}  // namespace weft
