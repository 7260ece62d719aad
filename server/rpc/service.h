// What happens around every handler, whatever the transport: access, admission, metrics and logs.
#pragma once

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "base/mutex.h"
#include "server/guard/listener.h"
#include "server/rpc/handlers.h"
#include "server/rpc/method.h"

namespace weft::rpc {

struct Caller {
  // Takes the caller's own request id if it is a plain one, and otherwise makes one.
  static std::string RequestId(std::string_view given);

  std::string authorization;  // That header's value.
  std::string request_id;
  std::string idempotency_key;
  std::string peer;
  // True once the caller has gone or its deadline has passed.
  std::function<bool()> cancelled;
};

struct Limits {
  // Of the requests being worked on, and as much again of the images that ingests have queued.
  std::size_t bytes_in_flight = std::size_t{1} << 30;
  std::size_t queue = 512;  // Calls that may wait in each lane.
};

// The lanes alone bound requests up to this size, so that large uploads cannot shut out a search.
inline constexpr std::size_t kSmallRequest = 256 << 10;

// Thread-safe.
class Service {
 public:
  Service(AccessControl access, const Limits& limits);

  // Until this is called, every call is UNAVAILABLE. Call it once.
  absl::Status Open(std::unique_ptr<Store> store, std::unique_ptr<Spool> spool);

  const AccessControl& access() const { return access_; }
  std::size_t bytes_in_flight() const { return limits_.bytes_in_flight; }
  // Fails if searches cannot be answered, and otherwise gives whatever else is wrong.
  absl::StatusOr<std::vector<Trouble>> CheckHealth() const;
  // The listeners' troubles alone, which need no store.
  std::vector<Trouble> ListenerTroubles() const;
  // Health checks report on `listener` for as long as it lives.
  void Watch(const std::shared_ptr<const Listener>& listener);
  std::string MetricsText() const;

  // For a transport that must know before it reads. A refusal is counted and logged as a call.
  absl::Status Screen(const Method& method, const Caller& caller);

  // `read` gives the request, and is not called for a caller without access.
  template <typename Request, typename Response>
  absl::Status Unary(const Method& method, const Caller& caller,
                     const std::function<absl::Status(Request&)>& read, Response& response) {
    return Run(method, caller, [&] {
      Request request;
      WEFT_RETURN_IF_ERROR(read(request));
      return Admit(method, caller, request.ByteSizeLong(), [&](const Call& call, Gate::Permit&) {
        return Handle(call, request, response);
      });
    });
  }

  template <typename Request, typename Response>
  absl::Status Streamed(const Method& method, const Caller& caller,
                        const std::function<absl::Status(Request&)>& read,
                        const Writer<Response>& write) {
    return Run(method, caller, [&] {
      Request request;
      WEFT_RETURN_IF_ERROR(read(request));
      return Admit(method, caller, request.ByteSizeLong(),
                   [&](const Call& call, Gate::Permit& turn) {
                     return Handle(call, request, EndingTurn(write, turn));
                   });
    });
  }

  template <typename Request, typename Response>
  absl::Status TwoWay(const Method& method, const Caller& caller, const Reader<Request>& read,
                      const Writer<Response>& write) {
    return Run(method, caller, [&] {
      return Admit(method, caller, 0,
                   [&](const Call& call, Gate::Permit&) { return Handle(call, read, write); });
    });
  }

 private:
  // The work is done once its result is ready, however slowly the client then takes it.
  template <typename Response>
  static Writer<Response> EndingTurn(const Writer<Response>& write, Gate::Permit& turn) {
    return [&](const Response& response) {
      if (!response.has_progress()) turn.reset();
      return write(response);
    };
  }

  absl::Status Run(const Method& method, const Caller& caller,
                   const std::function<absl::Status()>& work);
  absl::Status Admit(const Method& method, const Caller& caller, std::size_t bytes,
                     const std::function<absl::Status(const Call&, Gate::Permit& turn)>& handle);

  std::map<std::string, std::size_t> ItemCounts() const;

  AccessControl access_;
  Limits limits_;
  Metrics metrics_;
  std::array<Gate, 6> lanes_;
  Gate request_bytes_, ingest_bytes_;

  std::atomic<bool> open_ = false;
  std::unique_ptr<Collections> collections_;
  std::unique_ptr<Spool> spool_;

  mutable Mutex listeners_mutex_;
  std::vector<std::weak_ptr<const Listener>> listeners_ ABSL_GUARDED_BY(listeners_mutex_);

  mutable Mutex counts_mutex_;
  mutable std::map<std::string, std::size_t> counts_ ABSL_GUARDED_BY(counts_mutex_);
  mutable std::chrono::steady_clock::time_point counts_good_until_ ABSL_GUARDED_BY(counts_mutex_);
};

}  // namespace weft::rpc
