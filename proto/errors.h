// Between a status and the message that carries one inside a response.
#pragma once

#include <string>

#include "base/remedy.h"
#include "weft/v1/types.pb.h"

namespace weft {

inline v1::Error ToError(const absl::Status& status) {
  v1::Error error;
  error.set_code(static_cast<int>(status.code()));
  error.set_message(std::string(status.message()));
  if (const std::optional<Advice> advice = Advice::Of(status)) {
    error.mutable_remedy()->set_name(advice->name);
    error.mutable_remedy()->set_text(advice->text);
  }
  return error;
}

// An error that is not set is success.
inline absl::Status ToStatus(const v1::Error& error) {
  absl::Status status(static_cast<absl::StatusCode>(error.code()), error.message());
  if (error.has_remedy()) Advice{error.remedy().name(), error.remedy().text()}.AttachTo(status);
  return status;
}

}  // namespace weft
