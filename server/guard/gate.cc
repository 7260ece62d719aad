#include "server/guard/gate.h"

#include <algorithm>
#include <chrono>

namespace weft {

absl::StatusOr<Gate::Permit> Gate::Enter(std::size_t units,
                                         const std::function<bool()>& cancelled) {
  units = std::min(units, capacity_);
  std::unique_lock lock(mutex_);
  const auto fits = [&] { return used_ + units <= capacity_; };
  if (!waiters_.empty() || !fits()) {
    if (waiters_.size() >= queue_)
      return ResourceExhausted("the server has too many {}; try again shortly", what_);
    const auto place = waiters_.emplace(waiters_.end());
    bool admitted = false;
    do {
      admitted = place->wait_for(lock, std::chrono::milliseconds(50),
                                 [&] { return place == waiters_.begin() && fits(); });
    } while (!admitted && !cancelled());
    waiters_.erase(place);
    WakeFirst();
    if (!admitted) return Cancelled("the call ended while it was waiting its turn");
  }
  used_ += units;
  lock.unlock();
  return Permit(this, [this, units](const void*) {
    const std::scoped_lock leaving(mutex_);
    used_ -= units;
    WakeFirst();
  });
}

void Gate::WakeFirst() {
  if (!waiters_.empty()) waiters_.front().notify_one();
}

std::size_t Gate::used() const {
  const std::scoped_lock lock(mutex_);
  return used_;
}

std::size_t Gate::waiting() const {
  const std::scoped_lock lock(mutex_);
  return waiters_.size();
}

}  // namespace weft
