#include "server/guard/gate.h"

#include <algorithm>
#include <chrono>

namespace weft {

absl::Status Gate::Take(std::size_t units, const std::function<bool()>& cancelled) {
  // Nothing signals a cancellation, so a waiter looks for one this often.
  constexpr std::chrono::milliseconds kPause{50};
  const MutexLock lock(mutex_);
  if (!waiters_.empty() || !HasRoomFor(units)) {
    if (waiters_.size() >= queue_)
      return ResourceExhausted("the server has too many {}; try again shortly", what_);
    const auto place = waiters_.emplace(waiters_.end());
    bool admitted = false;
    do {
      place->WaitUntil(mutex_, std::chrono::steady_clock::now() + kPause);
      admitted = place == waiters_.begin() && HasRoomFor(units);
    } while (!admitted && !cancelled());
    waiters_.erase(place);
    WakeFirst();
    if (!admitted) return Cancelled("the call ended while it was waiting its turn");
  }
  used_ += units;
  return absl::OkStatus();
}

absl::StatusOr<Gate::Permit> Gate::Enter(std::size_t units,
                                         const std::function<bool()>& cancelled) {
  units = std::min(units, capacity_);
  WEFT_RETURN_IF_ERROR(Take(units, cancelled));
  return Permit(this, [this, units](const void*) {
    const MutexLock leaving(mutex_);
    used_ -= units;
    WakeFirst();
  });
}

void Gate::WakeFirst() {
  if (!waiters_.empty()) waiters_.front().NotifyOne();
}

std::size_t Gate::used() const {
  const MutexLock lock(mutex_);
  return used_;
}

std::size_t Gate::waiting() const {
  const MutexLock lock(mutex_);
  return waiters_.size();
}

}  // namespace weft
