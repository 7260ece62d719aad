// A request of every call, on inputs of odd sizes that nothing was tuned to.
#pragma once

#include "tests/bench/interfaces.h"

namespace weft::bench {

struct TimedCall {
  std::string name;
  Request request;
  test::Arguments command;      // Empty if `weft` has none for it.
  std::vector<Request> before;  // Not timed. Their failures do not count.
};

struct Calls {
  // Images have about `scale` times 60,000 pixels, and a scene ten times that. Its files go in
  // `folder`. The calls that take no signature come only with the default preset.
  static Calls Of(const std::string& preset, int items, int scale, const test::TempDir& folder);

  std::vector<Request> set_up;
  std::vector<TimedCall> timed;
};

}  // namespace weft::bench
