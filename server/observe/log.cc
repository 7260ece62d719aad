#include "server/observe/log.h"

#include <memory>
#include <utility>
#include <vector>

#include <fmt/chrono.h>
#include <spdlog/formatter.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <nlohmann/json.hpp>

namespace weft {
namespace {

using Json = nlohmann::ordered_json;

thread_local std::vector<std::pair<std::string_view, LogField::Value>> fields;

// Users' text may hold anything. As JSON it can neither start a line nor drive a terminal.
std::string Escaped(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

class Formatter : public spdlog::formatter {
 public:
  explicit Formatter(bool json) : json_(json) {}

  void format(const spdlog::details::log_msg& entry, spdlog::memory_buf_t& out) override {
    const auto milliseconds =
        std::chrono::floor<std::chrono::milliseconds>(entry.time.time_since_epoch()).count();
    const std::string time =
        fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(milliseconds / 1000), milliseconds % 1000);
    const std::string level = fmt::to_string(spdlog::level::to_string_view(entry.level)),
                      message = fmt::to_string(entry.payload);
    Json line =
        json_ ? Json{{"time", time}, {"level", level}, {"message", message}} : Json::object();
    for (const auto& [key, value] : fields)
      std::visit([&, name = key](const auto& held) { line[name] = held; }, value);
    const auto to = std::back_inserter(out);
    if (json_) {
      fmt::format_to(to, "{}", Escaped(line));
    } else {
      const std::string quoted = Escaped(message);
      fmt::format_to(to, "{} [{}] {}", time, level, quoted.substr(1, quoted.size() - 2));
      for (const auto& field : line.items())
        fmt::format_to(to, " {}={}", field.key(), Escaped(field.value()));
    }
    out.push_back('\n');
  }

  std::unique_ptr<formatter> clone() const override { return std::make_unique<Formatter>(json_); }

 private:
  bool json_;
};

}  // namespace

void StartLogging(bool json, const std::string& level) {
  spdlog::set_default_logger(spdlog::stderr_logger_mt("weftd"));
  spdlog::set_formatter(std::make_unique<Formatter>(json));
  spdlog::set_level(spdlog::level::from_str(level));
}

LogField::LogField(std::string_view key, Value value) {
  fields.emplace_back(key, std::move(value));
}
LogField::~LogField() { fields.pop_back(); }

}  // namespace weft
