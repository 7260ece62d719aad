// Mutual exclusion by name.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include <absl/container/flat_hash_set.h>

namespace weft {

class KeyLocks {
 public:
  // Holds all its keys from construction to destruction. They are taken at once, so two guards
  // cannot deadlock.
  class Guard {
   public:
    Guard(KeyLocks& locks, std::vector<std::string> keys) : locks_(locks), keys_(std::move(keys)) {
      const auto held = [this](const std::string& key) { return locks_.held_.contains(key); };
      std::unique_lock lock(locks_.mutex_);
      locks_.released_.wait(lock, [&] { return std::ranges::none_of(keys_, held); });
      locks_.held_.insert(keys_.begin(), keys_.end());
    }

    ~Guard() {
      const std::scoped_lock lock(locks_.mutex_);
      for (const std::string& key : keys_) locks_.held_.erase(key);
      locks_.released_.notify_all();
    }

    Guard(const Guard&) = delete;
    Guard& operator=(const Guard&) = delete;

   private:
    KeyLocks& locks_;
    std::vector<std::string> keys_;
  };

 private:
  std::mutex mutex_;
  std::condition_variable released_;
  absl::flat_hash_set<std::string> held_;
};

}  // namespace weft
