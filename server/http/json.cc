#include "server/http/json.h"

#include <google/protobuf/util/json_util.h>

namespace weft {

namespace util = google::protobuf::util;

absl::Status FromJson(std::string_view text, google::protobuf::Message& message) {
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  if (text.empty()) text = "{}";
  const auto status = util::JsonStringToMessage({text.data(), text.size()}, &message);
  if (status.ok()) return absl::OkStatus();
  return InvalidArgument("this is not a {} in JSON: {:.300}", message.GetTypeName(),
                         status.message().ToString());
}

std::string ToJsonLine(const google::protobuf::Message& message) {
  util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  options.always_print_primitive_fields = true;
  std::string text;
  // It fails only on an Any or a required field, and these messages have neither.
  util::MessageToJsonString(message, &text, options);
  return text + '\n';
}

}  // namespace weft
