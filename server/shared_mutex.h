// A lock that many may share, or one may hold alone.
#pragma once

#include <shared_mutex>

#include "base/mutex.h"

namespace weft {

// Whoever waits to hold it alone goes before later sharers. With glibc's own lock, steady sharers
// could keep it for ever.
class ABSL_LOCKABLE SharedMutex {
 private:
  friend class ExclusiveLock;
  friend class SharedLock;

  Mutex turnstile_;  // It guards no data, and only makes those who arrive queue.
  std::shared_mutex mutex_;
};

class ABSL_SCOPED_LOCKABLE ExclusiveLock {
 public:
  explicit ExclusiveLock(SharedMutex& mutex) ABSL_EXCLUSIVE_LOCK_FUNCTION(mutex) {
    const MutexLock queueing(mutex.turnstile_);
    held_ = std::unique_lock(mutex.mutex_);
  }
  ~ExclusiveLock() ABSL_UNLOCK_FUNCTION() {}

 private:
  std::unique_lock<std::shared_mutex> held_;
};

class ABSL_SCOPED_LOCKABLE SharedLock {
 public:
  explicit SharedLock(SharedMutex& mutex) ABSL_SHARED_LOCK_FUNCTION(mutex) {
    const MutexLock queueing(mutex.turnstile_);
    held_ = std::shared_lock(mutex.mutex_);
  }
  ~SharedLock() ABSL_UNLOCK_FUNCTION() {}

 private:
  std::shared_lock<std::shared_mutex> held_;
};

}  // namespace weft
