// What the service layer must know of a call: what it may do, and where it queues.
#pragma once

#include <cstdint>
#include <string_view>

#include "server/guard/access.h"

namespace weft::rpc {

// Calls wait only for others in their lane, so that no kind of work starves another.
enum class Lane : std::uint8_t {
  kLight,   // Little work, though perhaps a wait for the disk.
  kQuery,   // What someone is waiting for.
  kBatch,   // Heavier, but with no progress to report.
  kLong,    // Uses every core, for seconds or more.
  kBulk,    // Moves a great deal of data, for minutes or more.
  kStream,  // Open for as long as the client likes. Any heavy work is done by shared workers.
};

struct Method {
  std::string_view name;
  Access access;
  Lane lane;
};

}  // namespace weft::rpc

// Makes a Method of a line of the table in proto/methods.h.
#define WEFT_METHOD(Name, access, lane, client) \
  rpc::Method { #Name, Access::access, rpc::Lane::lane }
