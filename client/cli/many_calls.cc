#include "client/cli/many_calls.h"

#include <thread>

#include "base/mutex.h"
#include "client/cli/progress.h"

namespace weft::cli {

void InParallelThenInOrder(std::size_t count,
                           const std::function<std::function<bool()>(std::size_t)>& work) {
  // Enough to keep a small server busy over a slow network.
  constexpr std::size_t kCallsAtOnce = 8;
  struct {
    Mutex mutex;
    ConditionVariable turn;
    std::size_t started ABSL_GUARDED_BY(mutex) = 0;
    std::size_t finished ABSL_GUARDED_BY(mutex) = 0;
    bool going ABSL_GUARDED_BY(mutex) = true;
  } shared;
  const auto worker = [&] {
    const MutexLock lock(shared.mutex);
    while (shared.going && shared.started < count) {
      const std::size_t index = shared.started++;
      shared.mutex.Unlock();
      const std::function<bool()> finish = work(index);
      shared.mutex.Lock();
      while (shared.finished != index) shared.turn.Wait(shared.mutex);
      shared.going = shared.going && finish();
      ++shared.finished;
      shared.turn.NotifyAll();
    }
  };
  std::vector<std::jthread> threads;
  for (std::size_t i = 1; i < std::min(count, kCallsAtOnce); ++i) threads.emplace_back(worker);
  worker();
}

absl::Status UpdateEach(const Context& context, const v1::UpdateItemRequest& change,
                        const std::vector<std::string>& ids,
                        const std::function<void(const v1::Item&)>& done) {
  absl::Status status;
  Progress progress;
  InParallelThenInOrder(ids.size(), [&](std::size_t index) {
    v1::UpdateItemRequest request = change;
    request.set_id(ids[index]);
    return [&, index, response = context.client.UpdateItem(request)] {
      progress.Clear();
      if (response.ok()) done(response->item());
      progress.Show("updating", index + 1, ids.size());
      status = response.status();
      return status.ok();
    };
  });
  return status;
}

}  // namespace weft::cli
