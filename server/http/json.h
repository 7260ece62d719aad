// Messages in protobuf's JSON mapping.
#pragma once

#include <string>
#include <string_view>

#include <google/protobuf/message.h>

#include "base/limits.h"
#include "base/status.h"

namespace weft {

// The largest message, in base 64.
inline constexpr std::size_t kMaxBodyBytes = std::size_t{kMaxMessageBytes} / 3 * 4;

// An empty text is an empty message.
absl::Status FromJson(std::string_view text, google::protobuf::Message& message);

// With the field names of the .proto file, and with fields that are zero or false.
std::string ToJsonLine(const google::protobuf::Message& message);

}  // namespace weft
