// Speed is reported as a ratio to a peer that ran in turn with us, so both met the same machine.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

#include <benchmark/benchmark.h>
#include <oneapi/tbb/global_control.h>
#include <opencv2/core/utility.hpp>

namespace weft::bench {

// Both run on one thread. Reports the median times, and how many times faster we are.
inline void Beside(benchmark::State& state, const std::function<void()>& ours,
                   const std::function<void()>& peer) {
  cv::setNumThreads(0);
  const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  const auto time = [](const std::function<void()>& work, std::vector<double>& times) {
    const auto start = std::chrono::steady_clock::now();
    work();
    times.push_back(
        std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
            .count());
  };
  std::vector<double> our_times, peer_times;
  while (state.KeepRunning()) {
    time(ours, our_times);
    time(peer, peer_times);
  }
  const auto median = [](std::vector<double>& times) {
    std::ranges::sort(times);
    return times[times.size() / 2];
  };
  state.counters["ours_ms"] = median(our_times);
  state.counters["peer_ms"] = median(peer_times);
  state.counters["speedup"] = median(peer_times) / median(our_times);
}

}  // namespace weft::bench
