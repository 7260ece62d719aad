// What a handler is given besides its request. Handlers know the messages, but not the transport.
#pragma once

#include <functional>

#include "server/store/store.h"

namespace weft::rpc {

struct Call {
  Store& store;
  // True once the caller has gone or its deadline has passed. Any thread may ask.
  std::function<bool()> cancelled;
};

// Each returns false when the stream has ended.
template <typename Message>
using Reader = std::function<bool(Message*)>;
template <typename Message>
using Writer = std::function<bool(const Message&)>;

}  // namespace weft::rpc
