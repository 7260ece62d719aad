#include "server/guard/listener.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include <absl/strings/numbers.h>
#include <spdlog/spdlog.h>

#include "base/access.h"

namespace weft {
namespace {

using namespace std::chrono_literals;

// A real client speaks at once. Browsers open spare connections, and replace those that are closed.
constexpr auto kLongestSilence = 10s;
// A stop is noticed within this time.
constexpr int kPollMilliseconds = 20;

void SetOption(int socket, int level, int option, int value) {
  setsockopt(socket, level, option, &value, sizeof value);
}

// It has the same place in the addresses of IPv4 and IPv6.
in_port_t& PortOf(sockaddr_storage& address) {
  return reinterpret_cast<sockaddr_in&>(address).sin_port;
}

ino_t InodeOf(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

// The hosts to listen at for `host`. Some systems have no entry for localhost.
std::vector<std::string> Meanings(const std::string& host) {
  if (host == "localhost") return {"127.0.0.1", "::1"};
  if (host.empty() || host == "0.0.0.0" || host == "::") return {"0.0.0.0", "::"};
  return {host};
}

// Returns the socket, or -1 with errno set. A `port` of 0 becomes the one that was taken.
int ListenAt(const addrinfo& found, std::uint32_t& port) {
  const int listening = socket(found.ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (listening < 0) return -1;
  SetOption(listening, SOL_SOCKET, SO_REUSEADDR, 1);
  if (found.ai_family == AF_INET6) SetOption(listening, IPPROTO_IPV6, IPV6_V6ONLY, 1);
  sockaddr_storage address{};
  socklen_t size = found.ai_addrlen;
  std::memcpy(&address, found.ai_addr, size);
  PortOf(address) = htons(port);
  auto* general = reinterpret_cast<sockaddr*>(&address);
  if (bind(listening, general, size) == 0 && listen(listening, SOMAXCONN) == 0 &&
      getsockname(listening, general, &size) == 0) {
    port = ntohs(PortOf(address));
    return listening;
  }
  const int cause = errno;
  close(listening);
  errno = cause;
  return -1;
}

std::uint32_t IdleMilliseconds(int socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size);
  return std::min(info.tcpi_last_data_recv, info.tcpi_last_data_sent);
}

}  // namespace

absl::StatusOr<std::unique_ptr<Listener>> Listener::Bind(const std::string& address, Limit limit) {
  std::uint32_t port = 0;
  const std::size_t colon = address.rfind(':');
  if (colon == std::string::npos || !absl::SimpleAtoi(address.substr(colon + 1), &port) ||
      port > UINT16_MAX)
    return InvalidArgument("cannot listen on {}, which is not HOST:PORT", address);
  std::unique_ptr<Listener> listener(new Listener(std::move(limit)));
  const bool any_port = port == 0;
  bool taken = false;
  for (const std::string& host : Meanings(HostOf(address))) {
    const addrinfo hints{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(host.c_str(), nullptr, &hints, &found) != 0) continue;
    for (const addrinfo* one = found; one != nullptr; one = one->ai_next) {
      // A machine may lack IPv6, so only an address that another program has is a failure.
      const int listening = ListenAt(*one, port);
      if (listening >= 0) listener->listening_.push_back(listening);
      taken = taken || (listening < 0 && errno == EADDRINUSE && !any_port);
    }
    freeaddrinfo(found);
  }
  if (taken || listener->listening_.empty())
    return Unavailable("cannot listen on {}; is it this machine's, and is the port free?", address);
  listener->address_ = fmt::format("{}:{}", address.substr(0, colon), port);
  return listener;
}

Listener::~Listener() { Stop(); }

void Listener::Start(Serve serve) {
  thread_ = std::jthread([this, serve = std::move(serve)](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      try {
        Run(stop, serve);
      } catch (const std::exception& error) {
        spdlog::error("a connection was not accepted: {}", error.what());
      }
    }
  });
}

void Listener::Stop() {
  thread_ = {};
  for (const int listening : std::exchange(listening_, {})) close(listening);
  for (const Connection& connection : std::exchange(connections_, {})) {
    if (!connection.handed_over) close(connection.socket);
  }
  if (spare_ >= 0) close(std::exchange(spare_, -1));
}

std::optional<Trouble> Listener::trouble() const {
  const std::size_t open = open_, limit = limit_();
  // Room is made a tenth at a time, so a crowd keeps the count above this.
  const bool crowded = open > limit * 8 / 10;
  if (!crowded && Clock::now() > last_ran_out_.load() + 2s) return std::nullopt;
  return Trouble{
      .cause = "descriptors",
      .message = crowded ? fmt::format("{} has {} connections, of the {} that its file descriptors "
                                       "allow; idle ones are closed to make room",
                                       address_, open, limit)
                         : "the server has run out of file descriptors"};
}

void Listener::Run(const std::stop_token& stop, const Serve& serve) {
  for (Clock::time_point next_pruning; !stop.stop_requested();) {
    if (spare_ < 0) spare_ = open("/dev/null", O_RDONLY | O_CLOEXEC);
    std::vector<pollfd> watched;
    std::vector<Connection*> silent;
    for (Connection& connection : connections_) {
      if (connection.handed_over) continue;
      watched.push_back({.fd = connection.socket, .events = POLLIN});
      silent.push_back(&connection);
    }
    for (const int listening : listening_) watched.push_back({.fd = listening, .events = POLLIN});
    if (poll(watched.data(), watched.size(), kPollMilliseconds) < 0) {
      // The limit has been lowered below the number of connections.
      CloseIdlest();
      std::this_thread::sleep_for(std::chrono::milliseconds(kPollMilliseconds));
      continue;
    }
    for (std::size_t i = 0; i < silent.size(); ++i) {
      if (watched[i].revents == 0) continue;
      if (char first = 0; recv(silent[i]->socket, &first, 1, MSG_PEEK | MSG_DONTWAIT) <= 0) {
        Close(*silent[i]);
      } else {
        silent[i]->handed_over = true;
        serve(silent[i]->socket);
      }
    }
    for (std::size_t i = silent.size(); i < watched.size(); ++i) {
      if (watched[i].revents != 0) Accept(watched[i].fd);
    }
    if (Clock::now() < next_pruning && connections_.size() <= limit_() * 8 / 10) continue;
    Prune();
    next_pruning = Clock::now() + 1s;
  }
}

void Listener::Accept(int listening) {
  if (connections_.size() >= limit_()) Prune();
  if (connections_.size() >= limit_()) CloseIdlest();
  sockaddr_storage peer{};
  socklen_t size = sizeof peer;
  const auto take = [&] {
    return accept4(listening, reinterpret_cast<sockaddr*>(&peer), &size, SOCK_CLOEXEC);
  };
  int socket = take();
  if (socket < 0 && (errno == EMFILE || errno == ENFILE)) {
    last_ran_out_ = Clock::now();
    CloseIdlest();
    // With the spare, at least a health check gets through to say what is wrong.
    if (spare_ >= 0) close(std::exchange(spare_, -1));
    socket = take();
    if (socket < 0) std::this_thread::sleep_for(std::chrono::milliseconds(kPollMilliseconds));
  }
  if (socket < 0) return;
  // Every connection has a call under way, so the newcomer is told to try again.
  if (connections_.size() >= limit_()) return void(close(socket));
  SetOption(socket, IPPROTO_TCP, TCP_NODELAY, 1);
  connections_.push_back({.socket = socket,
                          .inode = InodeOf(socket),
                          .port = ntohs(PortOf(peer)),
                          .accepted = Clock::now()});
}

void Listener::Prune() {
  for (Connection& connection : connections_) {
    if (!connection.handed_over && Clock::now() > connection.accepted + kLongestSilence)
      Close(connection);
  }
  std::erase_if(connections_, [](const Connection& connection) {
    return connection.handed_over && InodeOf(connection.socket) != connection.inode;
  });
  open_ = connections_.size();
}

void Listener::CloseIdlest() {
  Prune();
  std::vector<std::pair<std::uint32_t, Connection*>> idle;
  for (Connection& connection : connections_) {
    if (calls_by_port_[connection.port] == 0)
      idle.emplace_back(IdleMilliseconds(connection.socket), &connection);
  }
  std::ranges::stable_sort(idle, std::greater(), [](const auto& one) { return one.first; });
  // Closing a tenth at a time spreads the cost of this search over many new connections.
  idle.resize(std::min(idle.size(), (connections_.size() / 10) + 1));
  for (const auto& [milliseconds, connection] : idle) Close(*connection);
  Prune();
}

void Listener::Close(Connection& connection) {
  if (!connection.handed_over) {
    close(connection.socket);
  } else {
    // The server owns the socket, and may close it at any moment, so it is checked and shut down
    // through a copy. The server then closes it, as it does when a client leaves.
    if (spare_ >= 0) close(spare_);
    const int copy = fcntl(connection.socket, F_DUPFD_CLOEXEC, 0);
    if (InodeOf(copy) == connection.inode) shutdown(copy, SHUT_RDWR);
    if (copy >= 0) close(copy);
    spare_ = open("/dev/null", O_RDONLY | O_CLOEXEC);
  }
  connection.handed_over = true;
  connection.socket = -1;
}

}  // namespace weft
