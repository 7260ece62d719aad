// Mutual exclusion by name.
#pragma once

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_set.h>

#include "base/mutex.h"

namespace weft {

class KeyLocks {
 public:
  // Holds all its keys from construction to destruction. They are taken at once, so two guards
  // cannot deadlock.
  class Guard {
   public:
    Guard(KeyLocks& locks, std::vector<std::string> keys) : locks_(locks), keys_(std::move(keys)) {
      const MutexLock lock(locks_.mutex_);
      while (locks_.HoldsAny(keys_)) locks_.released_.Wait(locks_.mutex_);
      locks_.held_.insert(keys_.begin(), keys_.end());
    }

    ~Guard() {
      const MutexLock lock(locks_.mutex_);
      for (const std::string& key : keys_) locks_.held_.erase(key);
      locks_.released_.NotifyAll();
    }

    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;

   private:
    KeyLocks& locks_;
    std::vector<std::string> keys_;
  };

 private:
  bool HoldsAny(const std::vector<std::string>& keys) const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    for (const std::string& key : keys) {
      if (held_.contains(key)) return true;
    }
    return false;
  }

  Mutex mutex_;
  ConditionVariable released_;
  absl::flat_hash_set<std::string> held_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace weft
