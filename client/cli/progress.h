// A progress bar on standard error.
#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "client/client.h"

namespace weft::cli {

// On a terminal it redraws one line. In a log it adds a line every ten seconds.
class Progress {
 public:
  Progress();
  ~Progress() { Clear(); }

  // The rate and the time left start afresh when `stage` changes.
  void Show(std::string_view stage, std::size_t done, std::size_t total);
  // Call before printing anything else.
  void Clear();

 private:
  using Clock = std::chrono::steady_clock;

  bool terminal_;
  bool drawn_ = false;
  std::string stage_;
  Clock::time_point started_, shown_;
};

// Shows a call's progress for as long as it lives.
OnProgress ProgressBar();

// Such as "[#####-----] 50/100  25.0/s  0:02 left".
std::string DescribeProgress(std::size_t done, std::size_t total, double seconds);

}  // namespace weft::cli
