// The connections under the HTTP server, with or without TLS.
#pragma once

#include <atomic>

#include <httplib.h>

#include "server/guard/tls.h"

namespace weft {

// httplib's own connections hold a request's head in memory however long it is, before anything can
// ask for a token. These refuse one past 64 KiB.
class BoundedHttpServer : public httplib::Server {
 public:
  static constexpr int kThreads = 128;
  // The other threads are kept for health checks and the console's files.
  static constexpr int kMostCalls = 96;

  // `tls` may be null.
  explicit BoundedHttpServer(TlsContext tls);

  // For a handler: says, on any thread and until the answer has gone, whether its client has left.
  static std::function<bool()> ClientHasLeft();

 private:
  bool process_and_close_socket(socket_t socket) override;

  TlsContext tls_;
  std::atomic<int> open_ = 0;
};

}  // namespace weft
