// The server's log: lines of text with key=value fields, or of JSON, on standard error.
#pragma once

#include <string>
#include <string_view>
#include <variant>

namespace weft {

// `level` is one of spdlog's names.
void StartLogging(bool json, const std::string& level);

// While this lives, every line that its thread logs has the field. Keeps a reference to `key`.
class LogField {
 public:
  using Value = std::variant<std::string, double>;

  LogField(std::string_view key, Value value);
  ~LogField();
  LogField(const LogField&) = delete;
  LogField& operator=(const LogField&) = delete;
};

}  // namespace weft
