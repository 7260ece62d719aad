// How the process's file descriptors are shared out, so that no kind of use can take them all.
#pragma once

#include <sys/resource.h>

#include <algorithm>
#include <cstddef>

namespace weft {

// Together they take three quarters of the limit. The rest is for scenes, backups and PostgreSQL.
struct DescriptorShares {
  // The limit is read each time, since an operator may change that of a running process.
  static DescriptorShares Now() {
    rlimit limit{};
    getrlimit(RLIMIT_NOFILE, &limit);
    // The caps bound the memory of the connections' buffers and of the open tables' indexes.
    return {.grpc = std::min<std::size_t>(limit.rlim_cur / 3, 8192),
            .http = std::min<std::size_t>(limit.rlim_cur / 6, 2048),
            .store = std::min<std::size_t>(limit.rlim_cur / 4, 512)};
  }

  std::size_t grpc = 0, http = 0, store = 0;
};

// Many systems start a program with a limit of 1,024 that it may raise for itself.
inline void RaiseDescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace weft
