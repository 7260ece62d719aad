// Declares the handler of every call. proto/weft/v1 has their contracts, and the files of this
// folder define them, by topic. A handler converts, calls, and converts back.
#pragma once

#include "proto/methods.h"
#include "server/rpc/call.h"

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define WEFT_MESSAGES(Name, ...) \
  class Name##Request;           \
  class Name##Response;
#define WEFT_UNARY_HANDLER(Name, ...)                                     \
  absl::Status Handle(const Call& call, const v1::Name##Request& request, \
                      v1::Name##Response& response);
#define WEFT_STREAMED_HANDLER(Name, ...)                                  \
  absl::Status Handle(const Call& call, const v1::Name##Request& request, \
                      const Writer<v1::Name##Response>& write);
#define WEFT_TWO_WAY_HANDLER(Name, ...)                                        \
  absl::Status Handle(const Call& call, const Reader<v1::Name##Request>& read, \
                      const Writer<v1::Name##Response>& write);
// NOLINTEND(bugprone-macro-parentheses)

namespace weft::v1 {
WEFT_METHODS(WEFT_MESSAGES, WEFT_MESSAGES, WEFT_MESSAGES)
}  // namespace weft::v1

namespace weft::rpc {
WEFT_METHODS(WEFT_UNARY_HANDLER, WEFT_STREAMED_HANDLER, WEFT_TWO_WAY_HANDLER)
}  // namespace weft::rpc
