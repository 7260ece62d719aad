#include "core/progress.h"

#include <utility>

#include <oneapi/tbb/parallel_for.h>

namespace weft {

void Progress::Begin(std::string stage, std::size_t total) {
  stage_ = std::move(stage);
  total_ = total;
  done_ = 0;
  Report();
}

bool Progress::Advance(std::size_t steps) {
  done_ += steps;
  if (std::this_thread::get_id() == owner_ &&
      std::chrono::steady_clock::now() - reported_ > std::chrono::milliseconds(50)) {
    Report();
  }
  return !cancelled_;
}

absl::Status Progress::ForEach(std::string stage, std::size_t count,
                               const std::function<void(std::size_t)>& work) {
  Begin(std::move(stage), count);
  tbb::parallel_for(std::size_t{0}, count, [&](std::size_t i) {
    if (cancelled_) return;
    work(i);
    Advance();
  });
  return status();
}

void Progress::Report() {
  reported_ = std::chrono::steady_clock::now();
  if (listener_ && !cancelled_ && !listener_(stage_, done_, total_)) cancelled_ = true;
}

}  // namespace weft
