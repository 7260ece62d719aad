// Measures how long a server takes to get over a fault.
#pragma once

#include <chrono>
#include <string>

#include "tests/support/process.h"

namespace weft::test {

// Call it as the fault ends. It waits until a write to `collection` and a search of it both work.
inline void AwaitRecovery(const TestServer& server, const std::string& collection,
                          const std::string& fault) {
  const TempDir folder;
  const std::string image = folder.Write("after " + fault + ".png", Pattern("dots"));
  const auto start = std::chrono::steady_clock::now();
  WaitUntil([&] {
    return server.Weft({"--retry-for", "0", "--timeout", "5", "ingest", collection, image})
                   .exit_code == 0 &&
           server.Weft({"--retry-for", "0", "search", collection, image}).exit_code == 0;
  });
  Figure("seconds to recover from " + fault,
         std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

}  // namespace weft::test
