// What health checks say of a server that can still answer searches.
#pragma once

#include <algorithm>
#include <string>
#include <vector>

namespace weft {

struct Trouble {
  // One of the words that proto/weft/v1/status.proto lists. It is shown to callers without a token.
  std::string cause;
  // For the operator. It may name files and hosts.
  std::string message;
  bool stops_writes = false;
};

inline bool StopsWrites(const std::vector<Trouble>& troubles) {
  return std::ranges::any_of(troubles, &Trouble::stops_writes);
}

}  // namespace weft
