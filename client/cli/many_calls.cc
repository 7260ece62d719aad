#include "client/cli/many_calls.h"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "client/cli/progress.h"

namespace weft::cli {

void InParallelThenInOrder(std::size_t count,
                           const std::function<std::function<bool()>(std::size_t)>& work) {
  // Enough to keep a small server busy over a slow network.
  constexpr std::size_t kCallsAtOnce = 8;
  std::mutex mutex;
  std::condition_variable turn;
  std::size_t started = 0, finished = 0;
  bool going = true;
  const auto worker = [&] {
    for (std::unique_lock lock(mutex); going && started < count;) {
      const std::size_t index = started++;
      lock.unlock();
      const std::function<bool()> finish = work(index);
      lock.lock();
      turn.wait(lock, [&] { return finished == index; });
      going = going && finish();
      ++finished;
      turn.notify_all();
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
