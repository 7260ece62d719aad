#include "client/connection.h"

#include <netdb.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>
#include <utility>

#include <absl/random/random.h>
#include <absl/strings/str_join.h>
#include <grpcpp/create_channel.h>

#include "base/access.h"

namespace weft {
namespace {

constexpr std::chrono::milliseconds kLongestPause{1000};

std::vector<std::string> AddressesOf(const ClientOptions& options) {
  return absl::StrSplit(options.address, absl::ByAnyChar(", "), absl::SkipEmpty());
}

// gRPC takes one name, or a list of numeric addresses. IPv4 ones go as IPv6, to share one list.
std::string TargetOf(const std::vector<std::string>& addresses) {
  if (addresses.size() == 1) return addresses[0];
  std::vector<std::string> numeric;
  for (const std::string& address : addresses) {
    const addrinfo hints{
        .ai_flags = AI_V4MAPPED | AI_ALL, .ai_family = AF_INET6, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(HostOf(address).c_str(), nullptr, &hints, &found) != 0) continue;
    for (const addrinfo* one = found; one != nullptr; one = one->ai_next) {
      std::array<char, NI_MAXHOST> host{};
      getnameinfo(one->ai_addr, one->ai_addrlen, host.data(), host.size(), nullptr, 0,
                  NI_NUMERICHOST);
      numeric.push_back(
          fmt::format("[{}]:{}", host.data(), address.substr(address.rfind(':') + 1)));
    }
    freeaddrinfo(found);
  }
  return "ipv6:" + absl::StrJoin(numeric, ",");
}

std::shared_ptr<grpc::Channel> MakeChannel(const ClientOptions& options) {
  const std::vector<std::string> addresses = AddressesOf(options);
  grpc::ChannelArguments arguments;
  arguments.SetMaxReceiveMessageSize(-1);
  arguments.SetLoadBalancingPolicyName("round_robin");
  // gRPC's own pauses between reconnections start at a second and grow to two minutes.
  arguments.SetInt(GRPC_ARG_INITIAL_RECONNECT_BACKOFF_MS, 100);
  arguments.SetInt(GRPC_ARG_MAX_RECONNECT_BACKOFF_MS, static_cast<int>(kLongestPause.count()));
  // Otherwise a call to a host that has vanished would wait for its deadline.
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIME_MS, 60000);
  arguments.SetInt(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 60000);
  arguments.SetInt(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  // A proxy named in the environment would reach its own loopback, and cannot take a list.
  if (addresses.size() > 1 || IsLoopback(options.address))
    arguments.SetInt(GRPC_ARG_ENABLE_HTTP_PROXY, 0);
  // Every replica's certificate must then carry the first one's name.
  if (addresses.size() > 1) arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, addresses[0]);
  const auto credentials =
      options.tls
          ? grpc::SslCredentials({options.tls->ca, options.tls->key, options.tls->certificate})
          : grpc::InsecureChannelCredentials();
  return grpc::CreateCustomChannel(TargetOf(addresses), credentials, arguments);
}

absl::Status CheckToken(const ClientOptions& options) {
  // gRPC ends the program on a header with other characters.
  if (!std::ranges::all_of(options.token, absl::ascii_isgraph))
    return InvalidArgument("a token has only ASCII characters, and no spaces or line ends");
  if (options.token.empty() || options.tls || options.allow_cleartext ||
      std::ranges::all_of(AddressesOf(options), IsLoopback))
    return absl::OkStatus();
  return FailedPrecondition(
      "{} is not on loopback, so the token would cross the network in clear text; give --tls or "
      "--ca, or --allow-cleartext if the network is private",
      options.address);
}

}  // namespace

Connection::Connection(ClientOptions options)
    : options_(std::move(options)),
      token_check_(CheckToken(options_)),
      channel_(MakeChannel(options_)),
      stub_(v1::WeftService::NewStub(channel_)) {}

absl::Status Connection::Authorise(grpc::ClientContext& context) const {
  if (token_check_.ok() && !options_.token.empty())
    context.AddMetadata("authorization", "Bearer " + options_.token);
  return token_check_;
}

std::chrono::milliseconds Connection::Timeout(Length length) const {
  return options_.timeout.value_or(length == Length::kLong ? std::chrono::hours(24)
                                                           : std::chrono::minutes(5));
}

absl::Status Connection::Retry(
    Length length, const std::function<grpc::Status(grpc::ClientContext&)>& attempt) const {
  // A generator's state would be copied by a fork, so each key comes from the system's entropy.
  std::array<std::uint64_t, 2> random{};
  if (getentropy(random.data(), sizeof random) != 0) return Internal("the system has no entropy");
  const std::string key = fmt::format("{:016x}{:016x}", random[0], random[1]);
  for (Backoff backoff(*this);;) {
    grpc::ClientContext context;
    context.AddMetadata("idempotency-key", key);
    WEFT_RETURN_IF_ERROR(Authorise(context));
    context.set_deadline(std::chrono::system_clock::now() + Timeout(length));
    absl::Status status = Explain(attempt(context), context);
    if (!backoff.ShouldRetry(status)) return status;
  }
}

absl::Status Connection::Explain(const grpc::Status& status,
                                 const grpc::ClientContext& context) const {
  // Every answer that a handler gives has a request id, and its own words.
  if (status.error_code() == grpc::StatusCode::UNAVAILABLE &&
      !context.GetServerTrailingMetadata().contains("x-request-id")) {
    return Unavailable("the server at {} is unavailable; is weftd running there, {} TLS? ({})",
                       options_.address, options_.tls ? "with" : "without", status.error_message());
  }
  if (status.error_code() == grpc::StatusCode::DEADLINE_EXCEEDED) {
    return absl::DeadlineExceededError(
        fmt::format("the server at {} gave no answer within the timeout", options_.address));
  }
  absl::Status explained(static_cast<absl::StatusCode>(status.error_code()),
                         status.error_message());
  const auto& trailers = context.GetServerTrailingMetadata();
  if (const auto found = trailers.find(Advice::kPayload); found != trailers.end())
    Advice::Parse({found->second.data(), found->second.size()}).AttachTo(explained);
  return explained;
}

bool Backoff::ShouldRetry(const absl::Status& status) {
  if (!IsPassing(status) || budget_.count() <= 0) return false;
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
