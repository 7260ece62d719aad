// A shared mutex that steady readers cannot keep from a writer, as they can glibc's.
#pragma once

#include <mutex>
#include <shared_mutex>

namespace weft {

// NOLINTBEGIN(readability-identifier-naming): the standard's locks call these.
class WriterFirstMutex {
 public:
  void lock() {
    const std::scoped_lock queueing(turnstile_);
    mutex_.lock();
  }
  void unlock() { mutex_.unlock(); }
  void lock_shared() {
    const std::scoped_lock queueing(turnstile_);
    mutex_.lock_shared();
  }
  void unlock_shared() { mutex_.unlock_shared(); }

 private:
  std::mutex turnstile_;
  std::shared_mutex mutex_;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace weft
