#include "tests/support/sockets.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <stdexcept>
#include <utility>

namespace weft::test {
namespace {

constexpr int kPollMilliseconds = 20;

sockaddr_in OnLoopback(int port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

Socket NewSocket() { return Socket(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)); }

}  // namespace

Socket Socket::To(const std::string& address) {
  Socket made = NewSocket();
  const sockaddr_in peer = OnLoopback(std::stoi(address.substr(address.rfind(':') + 1)));
  if (connect(made.descriptor_, reinterpret_cast<const sockaddr*>(&peer), sizeof peer) != 0)
    throw std::runtime_error("cannot connect to " + address);
  return made;
}

Socket::Socket(Socket&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)) {}

Socket::~Socket() {
  if (descriptor_ >= 0) close(descriptor_);
}

void Socket::Send(const std::string& bytes) const {
  send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL);
}

std::string Socket::Receive() const {
  std::string bytes(1 << 16, '\0');
  bytes.resize(std::max<ssize_t>(0, recv(descriptor_, bytes.data(), bytes.size(), 0)));
  return bytes;
}

ReplyLoser::ReplyLoser(const std::string& server, int replies_to_pass)
    : listening_(NewSocket()), replies_to_pass_(replies_to_pass) {
  sockaddr_in own = OnLoopback(0);
  socklen_t size = sizeof own;
  auto* general = reinterpret_cast<sockaddr*>(&own);
  if (bind(listening_.descriptor(), general, size) != 0 ||
      listen(listening_.descriptor(), 8) != 0 ||
      getsockname(listening_.descriptor(), general, &size) != 0)
    throw std::runtime_error("cannot listen on loopback");
  address_ = "127.0.0.1:" + std::to_string(ntohs(own.sin_port));
  thread_ = std::jthread([this, server](const std::stop_token& stop) {
    for (pollfd waiting{.fd = listening_.descriptor(), .events = POLLIN}; !stop.stop_requested();) {
      if (poll(&waiting, 1, kPollMilliseconds) > 0)
        Relay(Socket(accept4(waiting.fd, nullptr, nullptr, SOCK_CLOEXEC)), Socket::To(server),
              stop);
    }
  });
}

void ReplyLoser::Relay(const Socket& client, const Socket& server, const std::stop_token& stop) {
  std::array ends{pollfd{.fd = client.descriptor(), .events = POLLIN},
                  pollfd{.fd = server.descriptor(), .events = POLLIN}};
  while (!stop.stop_requested()) {
    if (poll(ends.data(), ends.size(), kPollMilliseconds) <= 0) continue;
    const bool from_client = ends[0].revents != 0;
    const std::string bytes = (from_client ? client : server).Receive();
    // Each reply ends with this header, which gRPC does not compress.
    const bool is_reply = !from_client && bytes.contains("x-request-id");
    if (bytes.empty() || (is_reply && replies_to_pass_-- == 0)) return;
    (from_client ? server : client).Send(bytes);
  }
}

}  // namespace weft::test
