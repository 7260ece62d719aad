#include "client/connection.h"

#include <algorithm>
#include <thread>
#include <utility>

#include <absl/random/random.h>
#include <grpcpp/create_channel.h>

namespace weft {
namespace {

constexpr std::chrono::milliseconds kLongestPause{1000};

std::shared_ptr<grpc::Channel> MakeChannel(const std::string& address) {
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  // gRPC's own pauses between reconnections start at a second and grow to two minutes.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, static_cast<int>(kLongestPause.count()));
  // A proxy named in the environment would reach its own loopback, not ours.
  for (const char* loopback : {"127.", "localhost:", "[::1]"}) {
    if (address.starts_with(loopback)) arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  }
  return grpc::CreateCustomChannel(address, grpc::InsecureChannelCredentials(), arguments);
}

}  // namespace

Connection::Connection(ClientOptions options)
    : options_(std::move(options)),
      channel_(MakeChannel(options_.address)),
      stub_(v1::WeftService::NewStub(channel_)) {}

std::chrono::milliseconds Connection::Timeout(Length length) const {
  return options_.timeout.value_or(length == Length::kLong ? std::chrono::hours(24)
                                                           : std::chrono::minutes(5));
}

absl::Status Connection::Retry(
    Length length, const std::function<grpc::Status(grpc::ClientContext&)>& attempt) const {
  for (Backoff backoff(*this);;) {
    grpc::ClientContext context;
    context.set_deadline(std::chrono::system_clock::now() + Timeout(length));
    absl::Status status = Explain(attempt(context));
    if (!backoff.ShouldRetry(status)) return status;
  }
}

absl::Status Connection::Explain(const grpc::Status& status) const {
  if (status.error_code() == grpc::StatusCode::UNAVAILABLE) {
    return Unavailable("the server at {} is unavailable; is weftd running there? ({})",
                       options_.address, status.error_message());
  }
  if (status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED) {
    return absl::DeadlineExceededError(
        fmt::format("the server at {} gave no answer within the timeout", options_.address));
  }
  return {static_cast<absl::StatusCode>(status.error_code()), status.error_message()};
}

bool Backoff::ShouldRetry(const absl::Status& status) {
  if (!absl::IsUnavailable(status) && !absl::IsResourceExhausted(status)) return false;
  if (budget_.count() <= 0) return false;
  // Jitter keeps many clients from coming back at the same moment.
  const auto until =
      std::chrono::system_clock::now() + (pause_ * absl::Uniform(absl::BitGen(), 50, 150) / 100);
  // A channel reconnects only while some thread waits on it, or else every five seconds.
  channel_->WaitForConnected(until);
  std::this_thread::sleep_until(until);
  budget_ -= pause_;
  pause_ = std::min(pause_ * 2, kLongestPause);
  return true;
}

}  // namespace weft
