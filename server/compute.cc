#include "server/compute.h"

#include <utility>

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/info.h>
#include <oneapi/tbb/task_arena.h>

namespace weft {

void RunInBackground(std::function<void()> task) {
  // TBB leaves one core to the calling thread, but here that thread is waiting for the network.
  static const tbb::global_control kWorkers(tbb::global_control::max_allowed_parallelism,
                                            tbb::info::default_concurrency() + 1);
  static tbb::task_arena arena(tbb::info::default_concurrency(), 0, tbb::task_arena::priority::low);
  arena.enqueue(std::move(task));
}

absl::Status RunAsBackground(const std::function<absl::Status()>& work) {
  thread_local tbb::task_arena arena(tbb::task_arena::automatic, 1, tbb::task_arena::priority::low);
  return arena.execute(work);
}

}  // namespace weft
