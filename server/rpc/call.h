// What a handler is given besides its request. Handlers know the messages, but not the transport.
#pragma once

#include <functional>

#include "core/progress.h"
#include "server/collection/collections.h"
#include "server/collection/ingest_pipeline.h"
#include "server/scene/spool.h"

namespace weft::rpc {

struct Call {
  Collections& collections;
  Spool& spool;
  IngestShare ingest;
  // True once the caller has gone or its deadline has passed.
  std::function<bool()> cancelled;
  // The same for each attempt at one call, or empty. server/rpc/receipts.h uses it.
  std::string_view idempotency_key;
  // As Service::CheckHealth.
  std::function<absl::StatusOr<std::vector<Trouble>>()> check_health;
};

// Each returns false when the stream has ended.
template <typename Message>
using Reader = std::function<bool(Message*)>;
template <typename Message>
using Writer = std::function<bool(const Message&)>;

// Stops the work when the call is cancelled.
inline Progress SilentProgress(const Call& call) {
  return Progress(
      [&call](const std::string&, std::size_t, std::size_t) { return !call.cancelled(); });
}

// And also sends each report as a response.
template <typename Response>
Progress StreamedProgress(const Call& call, const Writer<Response>& write) {
  return Progress([&call, &write](const std::string& stage, std::size_t done, std::size_t total) {
    Response response;
    response.mutable_progress()->set_stage(stage);
    response.mutable_progress()->set_done(done);
    response.mutable_progress()->set_total(total);
    return !call.cancelled() && write(response);
  });
}

}  // namespace weft::rpc
