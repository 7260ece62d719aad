// A bounded share of the server, with a bounded queue for it.
#pragma once

#include <cstddef>
#include <functional>
#include <list>
#include <memory>
#include <string>
#include <utility>

#include "base/mutex.h"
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
  bool HasRoomFor(std::size_t units) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    return used_ + units <= capacity_;
  }
  absl::Status Take(std::size_t units, const std::function<bool()>& cancelled);
  void WakeFirst() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const std::string what_;
  const std::size_t capacity_, queue_;
  mutable Mutex mutex_;
  std::size_t used_ ABSL_GUARDED_BY(mutex_) = 0;
  std::list<ConditionVariable> waiters_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace weft
