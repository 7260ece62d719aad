// Work that is repeated on a thread of its own.
#pragma once

#include <chrono>
#include <functional>
#include <stop_token>
#include <thread>

namespace weft {

// Runs `work` after each `pause`, until the thread is destroyed. An exception is logged. The work
// may use a quarter of the cores.
std::jthread RunPeriodically(std::chrono::milliseconds pause,
                             std::function<void(const std::stop_token&)> work);

}  // namespace weft
