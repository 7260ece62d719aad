// Between a status and the message that carries one inside a response.
#pragma once

#include <string>

#include <absl/status/status.h>

#include "weft/v1/types.pb.h"

namespace weft {

inline v1::Error ToError(const absl::Status& status) {
  v1::Error error;
  error.set_code(static_cast<int>(status.code()));
  error.set_message(std::string(status.message()));
  return error;
}

// An error that is not set is success.
inline absl::Status ToStatus(const v1::Error& error) {
  return {static_cast<absl::StatusCode>(error.code()), error.message()};
}

}  // namespace weft
