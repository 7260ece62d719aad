// How the server spends its cores.
#pragma once

#include <exception>
#include <functional>
#include <new>

#include "base/status.h"

namespace weft {

// Runs `task` on the worker threads, one a core, behind interactive work. It must not throw or wait
// for the network.
void RunInBackground(std::function<void()> task);

// Runs `work` on this thread. Its parallel parts share the workers with background tasks, which
// they would otherwise starve.
absl::Status RunAsBackground(const std::function<absl::Status()>& work);

// Turns an exception from a library into a status, so that no input can stop the server.
template <typename Work>
auto Guarded(const Work& work) -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    return ResourceExhausted("the server ran out of memory");
  } catch (const std::exception& error) {
    return Internal("unexpected failure: {}", error.what());
  }
}

}  // namespace weft
