// Speed is reported as a ratio to a peer that ran in turn with us, so both met the same machine.
#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include <benchmark/benchmark.h>
#include <oneapi/tbb/global_control.h>
#include <opencv2/core/utility.hpp>

#include "tests/support/process.h"

namespace weft::bench {

using Work = std::function<void()>;

inline double Mean(const std::vector<double>& values) {
  return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

inline double Quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  const double at = share * static_cast<double>(values.size() - 1);
  return std::lerp(values[std::lround(std::floor(at))], values[std::lround(std::ceil(at))],
                   at - std::floor(at));
}

inline double Median(const std::vector<double>& values) { return Quantile(values, 0.5); }

// For as long as it lives.
struct OneThread {
  OneThread() { cv::setNumThreads(0); }

  tbb::global_control limit{tbb::global_control::max_allowed_parallelism, 1};
};

inline double Milliseconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

// Reports the median times, and how many times faster we are. The peer returns its own time.
inline void BesideSelfTimed(benchmark::State& state, const Work& ours,
                            const std::function<double()>& peer) {
  const OneThread alone;
  std::vector<double> our_times, peer_times;
  while (state.KeepRunning()) {
    our_times.push_back(Milliseconds(ours));
    peer_times.push_back(peer());
  }
  state.counters["ours_ms"] = Median(our_times);
  state.counters["peer_ms"] = Median(peer_times);
  state.counters["speedup"] = Median(peer_times) / Median(our_times);
}

// Runs one of peers.py's, which times itself.
inline std::function<double()> PythonPeer(test::Arguments arguments) {
  arguments.insert(arguments.begin(),
                   {test::Python(), "-B", test::SourcePath("tests/bench/peers.py")});
  return [arguments] { return std::stod(test::RunProgram(arguments).out); };
}

// Both on one thread.
inline void Beside(benchmark::State& state, const Work& ours, const Work& peer) {
  BesideSelfTimed(state, ours, [&] { return Milliseconds(peer); });
}

}  // namespace weft::bench
