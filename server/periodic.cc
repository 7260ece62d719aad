#include "server/periodic.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <utility>

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>
#include <spdlog/spdlog.h>

namespace weft {

std::jthread RunPeriodically(std::chrono::milliseconds pause,
                             std::function<void(const std::stop_token&)> work) {
  return std::jthread([pause, work = std::move(work)](const std::stop_token& stop) {
    tbb::task_arena arena(std::max(1, tbb::info::default_concurrency() / 4), 1,
                          tbb::task_arena::priority::low);
    std::mutex mutex;  // It guards nothing: only a wait on a condition can be cut short by a stop.
    std::condition_variable_any never;
    for (std::unique_lock lock(mutex);
         !never.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); });) {
      try {
        arena.execute([&] { work(stop); });
      } catch (const std::exception& error) {
        spdlog::error("background work failed: {}", error.what());
      }
    }
  });
}

}  // namespace weft
