// Accepts connections for a server, and keeps their number within its share of the descriptors.
#pragma once

#include <sys/types.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/status.h"
#include "server/trouble.h"

namespace weft {

// gRPC's own listener takes connections without limit, and stops for good at its first failure.
// This one makes room for a new connection by closing those that have been idle longest.
// Thread-safe.
class Listener {
 public:
  // Gives the most connections that may be open.
  using Limit = std::function<std::size_t()>;
  // Takes over a connected socket, on the listener's thread, once its client has sent something.
  using Serve = std::function<void(int socket)>;

  // `address` is HOST:PORT, and port 0 takes any free one. UNAVAILABLE if it is taken. Clients wait
  // until Start is called.
  static absl::StatusOr<std::unique_ptr<Listener>> Bind(const std::string& address, Limit limit);
  ~Listener();

  void Start(Serve serve);
  // Refuses new connections from now on. Those that are being served stay open.
  void Stop();

  // With the port that was taken.
  const std::string& address() const { return address_; }
  // Set while the connections are near their limit, or descriptors have just run out.
  std::optional<Trouble> trouble() const;

  // Keeps the connection from a client's port from being closed as idle, for as long as it lives.
  // Clients of different hosts may share a port, which at worst spares an idle connection.
  class Busy {
   public:
    Busy(Listener& listener, std::uint16_t port) : calls_(listener.calls_by_port_[port]) {
      ++calls_;
    }
    ~Busy() { --calls_; }
    Busy(const Busy&) = delete;
    Busy& operator=(const Busy&) = delete;

   private:
    std::atomic<std::uint16_t>& calls_;
  };

 private:
  using Clock = std::chrono::steady_clock;

  struct Connection {
    int socket = -1;
    ino_t inode = 0;  // Once the server has closed the socket, its number may be another file's.
    std::uint16_t port = 0;
    Clock::time_point accepted;
    bool handed_over = false;
  };

  explicit Listener(Limit limit) : limit_(std::move(limit)) {}

  void Run(const std::stop_token& stop, const Serve& serve);
  void Accept(int listening);
  // Forgets the connections that have ended, and closes those that never said anything.
  void Prune();
  void CloseIdlest();
  void Close(Connection& connection);

  const Limit limit_;
  std::string address_;
  std::array<std::atomic<std::uint16_t>, 1 << 16> calls_by_port_{};
  std::atomic<std::size_t> open_ = 0;
  std::atomic<Clock::time_point> last_ran_out_;

  // Only `thread_` uses these while it runs.
  std::vector<int> listening_;
  std::vector<Connection> connections_;
  int spare_ = -1;  // A descriptor to give up when none is left.

  std::jthread thread_;
};

}  // namespace weft
