// Makes a call safe to retry when only its reply was lost.
#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "server/rpc/call.h"

namespace weft::rpc {

// The key of this call's receipt, or an empty one if the caller sent no idempotency key. `subject`
// says what the call does and to what, so that a key that is used again stands for nothing else.
std::string ReceiptKey(const Call& call, std::initializer_list<std::string_view> subject);

// Runs `work`, which must store its answer as a receipt under `key` along with its effect. If there
// is such a receipt already, it returns that answer instead.
absl::StatusOr<std::string> Once(const Call& call, const std::string& key,
                                 const std::function<absl::StatusOr<std::string>()>& work);
// Likewise for a call that has nothing to answer.
absl::Status Once(const Call& call, const Receipt& receipt,
                  const std::function<absl::Status()>& work);

}  // namespace weft::rpc
