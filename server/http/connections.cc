#include "server/http/connections.h"

#include <poll.h>

#include <limits>
#include <memory>

#include <openssl/ssl.h>

namespace weft {
namespace {

constexpr std::size_t kMostHeadBytes = 64 << 10;
constexpr int kIdleMilliseconds = 2000, kSilenceSeconds = 20;

thread_local int serving_socket = -1;

bool Signals(int socket, short event, int milliseconds) {
  pollfd wanted{.fd = socket, .events = event};
  return poll(&wanted, 1, milliseconds) > 0;
}

void AddressOf(decltype(getpeername) which, int socket, std::string& ip, int& port) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> service{};
  if (which(socket, reinterpret_cast<sockaddr*>(&address), &size) != 0 ||
      getnameinfo(reinterpret_cast<sockaddr*>(&address), size, host.data(), host.size(),
                  service.data(), service.size(), NI_NUMERICHOST | NI_NUMERICSERV) != 0)
    return;
  ip = host.data();
  port = std::stoi(service.data());
}

class Connection : public httplib::Stream {
 public:
  Connection(int socket, SSL_CTX* tls) : socket_(socket), wire_(BIO_new_socket(socket, BIO_CLOSE)) {
    // With these, no read or write waits for ever.
    constexpr timeval kSilence{.tv_sec = kSilenceSeconds};
    for (const int option : {SO_RCVTIMEO, SO_SNDTIMEO})
      setsockopt(socket, SOL_SOCKET, option, &kSilence, sizeof kSilence);
    if (tls != nullptr) wire_ = BIO_push(BIO_new_ssl(tls, 0), wire_);
    BIO_push(buffered_.get(), wire_);
  }

  bool AwaitRequest() {
    allowance_ = kMostHeadBytes;
    return BIO_pending(buffered_.get()) > 0 || Signals(socket_, POLLIN, kIdleMilliseconds);
  }

  void AllowBody() { allowance_ = std::numeric_limits<std::size_t>::max(); }

  ssize_t read(char* into, std::size_t size) override {
    std::size_t count = 0;
    if (size > allowance_ || BIO_read_ex(buffered_.get(), into, size, &count) != 1) return -1;
    allowance_ -= count;
    return static_cast<ssize_t>(count);
  }

  ssize_t write(const char* from, std::size_t size) override {
    std::size_t count = 0;
    return BIO_write_ex(wire_, from, size, &count) == 1 ? static_cast<ssize_t>(count) : -1;
  }

  // Reads and writes fail by themselves.
  bool is_readable() const override { return true; }
  bool is_writable() const override { return true; }
  socket_t socket() const override { return socket_; }
  void get_remote_ip_and_port(std::string& ip, int& port) const override {
    AddressOf(getpeername, socket_, ip, port);
  }
  void get_local_ip_and_port(std::string& ip, int& port) const override {
    AddressOf(getsockname, socket_, ip, port);
  }

 private:
  int socket_;
  BIO* wire_;  // Owned through `buffered_`.
  std::unique_ptr<BIO, decltype(&BIO_free_all)> buffered_{BIO_new(BIO_f_buffer()), BIO_free_all};
  std::size_t allowance_ = 0;
};

}  // namespace

BoundedHttpServer::BoundedHttpServer(TlsContext tls, std::shared_ptr<Listener> listener)
    : tls_(std::move(tls)), listener_(std::move(listener)) {
  set_keep_alive_timeout(kIdleMilliseconds / 1000);
  set_keep_alive_max_count(std::numeric_limits<int>::max());
}

BoundedHttpServer::~BoundedHttpServer() {
  listener_->Stop();
  svr_sock_ = INVALID_SOCKET;
  threads_.shutdown();
}

void BoundedHttpServer::Start() {
  // httplib stops sending answers once this is invalid. It does nothing else with it here.
  svr_sock_ = std::numeric_limits<socket_t>::max();
  listener_->Start([this](int socket) { threads_.enqueue([this, socket] { Serve(socket); }); });
}

std::function<bool()> BoundedHttpServer::ClientHasLeft() {
  return [socket = serving_socket] { return Signals(socket, POLLRDHUP, 0); };
}

void BoundedHttpServer::Serve(int socket) {
  Connection connection(serving_socket = socket, tls_.get());
  std::optional<Listener::Busy> busy;
  const auto on_head = [&](httplib::Request& request) {
    busy.emplace(*listener_, request.remote_port);
    connection.AllowBody();
    request.ranges.clear();  // httplib would copy the answer for each of them.
  };
  ++open_;
  // A connection holds its thread, so in a crowd each gets one request.
  for (bool last = false; !last && svr_sock_ != INVALID_SOCKET && connection.AwaitRequest();) {
    bool closed = false;
    last = open_ > kMostCalls;
    last = !process_request(connection, last, closed, on_head) || last || closed;
    busy.reset();
  }
  --open_;
}

}  // namespace weft
