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

using Work = std::function<void()>;

inline double Median(std::vector<double> values) {
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

inline double Milliseconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

// Reports the median times, and how many times faster we are. The peer returns its own time.
inline void BesideSelfTimed(benchmark::State& state, const Work& ours,
                            const std::function<double()>& peer) {
  cv::setNumThreads(0);
  const tbb::global_control limit(tbb::global_control::max_allowed_parallelism, 1);
  std::vector<double> our_times, peer_times;
  while (state.KeepRunning()) {
    our_times.push_back(Milliseconds(ours));
    peer_times.push_back(peer());
  }
  state.counters["ours_ms"] = Median(our_times);
  state.counters["peer_ms"] = Median(peer_times);
  state.counters["speedup"] = Median(peer_times) / Median(our_times);
}

// Both on one thread.
inline void Beside(benchmark::State& state, const Work& ours, const Work& peer) {
  BesideSelfTimed(state, ours, [&] { return Milliseconds(peer); });
}

}  // namespace weft::bench
