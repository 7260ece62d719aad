// Messages in protobuf's JSON mapping, with the field names of the .proto files.
#pragma once

#include <string>
#include <string_view>

#include <google/protobuf/util/json_util.h>

#include "base/status.h"

namespace weft {

// An empty text is an empty message.
inline absl::Status FromJson(std::string_view text, google::protobuf::Message& message,
                             bool ignore_unknown_fields = false) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.empty()) text = "{}";
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = ignore_unknown_fields;
  const auto status =
      google::protobuf::util::JsonStringToMessage({text.data(), text.size()}, &message, options);
  if (status.ok()) return absl::OkStatus();
  return InvalidArgument("this is not a {} in JSON: {:.300}", message.GetTypeName(),
                         status.message().ToString());
}

inline std::string ToJsonLine(const google::protobuf::Message& message, bool with_zeros = true) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = with_zeros;
  std::string text;
  // It fails only on an Any or a required field, and these messages have neither.
  google::protobuf::util::MessageToJsonString(message, &text, options);
  return text + '\n';
}

}  // namespace weft
