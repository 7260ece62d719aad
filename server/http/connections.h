// The connections under the HTTP server, with or without TLS.
#pragma once

#include <atomic>
#include <memory>

#include <httplib.h>

#include "server/guard/listener.h"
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
  BoundedHttpServer(TlsContext tls, std::shared_ptr<Listener> listener);
  // Waits for the requests under way.
  ~BoundedHttpServer() override;

  // Serves the listener's connections, in place of httplib's own loop. Add every handler first.
  void Start();

  // For a handler: says, on any thread and until the answer has gone, whether its client has left.
  static std::function<bool()> ClientHasLeft();

 private:
  void Serve(int socket);

  TlsContext tls_;
  std::shared_ptr<Listener> listener_;
  std::atomic<int> open_ = 0;
  httplib::ThreadPool threads_{kThreads};
};

}  // namespace weft
