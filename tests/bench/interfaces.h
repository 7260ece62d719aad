// One call, made through each of the interfaces that users have.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "tests/bench/peer.h"

namespace weft::bench {

struct Request {
  std::string method;
  std::vector<nlohmann::json> messages;  // Several only for a call that reads a stream.
};

// Each method returns work that is ready to run, so that building a request is not timed. The work
// throws if the call fails.
class Interfaces {
 public:
  Interfaces();
  ~Interfaces();

  // The handler in this process, on a store of its own.
  Work Library(const Request& request) const;
  // These three share one weftd.
  Work Grpc(const Request& request) const;
  Work Gateway(const Request& request) const;
  Work Command(const test::Arguments& arguments) const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace weft::bench
