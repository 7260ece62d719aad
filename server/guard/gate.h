// A bounded share of the server, with a bounded queue for it.
#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <utility>

#include "base/status.h"

namespace weft {

// Thread-safe, and first come, first served. It must outlive its permits.
class Gate {
 public:
  // Gives its units back when the last copy goes.
  using Permit = std::shared_ptr<const void>;

  // `what` names the units, for the refusal.
  Gate(std::string what, std::size_t capacity, std::size_t queue)
      : what_(std::move(what)), capacity_(capacity), queue_(queue) {}

  // Waits for `units`, or for all there are if that is fewer. RESOURCE_EXHAUSTED at once if the
  // queue is full, and CANCELLED soon after `cancelled` is true.
  absl::StatusOr<Permit> Enter(std::size_t units, const std::function<bool()>& cancelled);

  std::size_t used() const;
  std::size_t waiting() const;

 private:
  void WakeFirst();

  const std::string what_;
  const std::size_t capacity_, queue_;
  mutable std::mutex mutex_;
  std::size_t used_ = 0;
  std::list<std::condition_variable> waiters_;
};

}  // namespace weft
