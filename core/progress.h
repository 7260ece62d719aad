// Progress and cancellation of long work.
#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <thread>

#include "base/status.h"

namespace weft {

class Progress {
 public:
  // Called only on the thread that made the Progress, so it may block without holding a worker.
  // Each stage is reported as it starts, and then at most twenty times a second. Returning false
  // cancels the work.
  using Listener =
      std::function<bool(const std::string& stage, std::size_t done, std::size_t total)>;

  explicit Progress(Listener listener = nullptr) : listener_(std::move(listener)) {}

  // Starts a stage. Not while other threads are at work.
  void Begin(std::string stage, std::size_t total);

  // Any thread may call these. Work should stop once Advance returns false.
  bool Advance(std::size_t steps = 1);
  bool cancelled() const { return cancelled_; }
  absl::Status status() const {
    return cancelled() ? Cancelled("the work was cancelled") : absl::OkStatus();
  }

  // Runs `work(i)` for each i below `count` on every core, a step each, until it is cancelled.
  absl::Status ForEach(std::string stage, std::size_t count,
                       const std::function<void(std::size_t)>& work);

  // For the work within one step of this. It passes on only whether to stop.
  Progress Within() {
    return Progress([this](const std::string&, std::size_t, std::size_t) { return Advance(0); });
  }

 private:
  void Report();

  Listener listener_;
  std::thread::id owner_ = std::this_thread::get_id();
  std::string stage_;
  std::size_t total_ = 0;
  std::atomic<std::size_t> done_ = 0;
  std::atomic<bool> cancelled_ = false;
  std::chrono::steady_clock::time_point reported_;
};

}  // namespace weft
