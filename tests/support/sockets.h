// Plain connections to the servers that tests start on loopback.
#pragma once

#include <atomic>
#include <string>
#include <thread>

namespace weft::test {

class Socket {
 public:
  // Connects to the port at the end of `address`, on loopback.
  static Socket To(const std::string& address);

  explicit Socket(int descriptor) : descriptor_(descriptor) {}
  Socket(Socket&& other) noexcept;
  ~Socket();

  int descriptor() const { return descriptor_; }
  void Send(const std::string& bytes) const;
  // Whatever comes next. Empty once the other side has closed.
  std::string Receive() const;

 private:
  int descriptor_;
};

// Passes calls on to a gRPC server, but cuts the connection in place of one call's reply.
class ReplyLoser {
 public:
  // It loses the reply that follows the first `replies_to_pass`.
  explicit ReplyLoser(const std::string& server, int replies_to_pass = 0);

  const std::string& address() const { return address_; }
  bool lost_one() const { return replies_to_pass_ < 0; }

 private:
  void Relay(const Socket& client, const Socket& server, const std::stop_token& stop);

  Socket listening_;
  std::string address_;
  std::atomic<int> replies_to_pass_;
  std::jthread thread_;
};

}  // namespace weft::test
