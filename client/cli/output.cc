#include "client/cli/output.h"

#include <algorithm>
#include <cstdio>
#include <stdexcept>

#include <fmt/core.h>
#include <utf8cpp/utf8.h>
#include <nlohmann/json.hpp>
#include "proto/json.h"

namespace weft::cli {
namespace {

std::size_t Width(const std::string& cell) { return utf8::distance(cell.begin(), cell.end()); }

}  // namespace

void Say(std::string_view message) {
  std::fflush(stdout);
  fmt::print(stderr, "{}\n", Printable(message));
}

void PrintJson(const Json& line) {
  fmt::print("{}\n", line.dump(-1, ' ', false, Json::error_handler_t::replace));
}

Json ToJson(const google::protobuf::Message& message) { return Json::parse(ToJsonLine(message)); }

void AddPlacement(const v1::Placement& placement, Json& item) {
  const v1::Box& box = placement.box();
  if (!placement.scene().empty()) item["scene"] = placement.scene();
  item["box"] = {box.x(), box.y(), box.width(), box.height()};
  if (placement.pixel_size() > 0) item["pixel_size"] = placement.pixel_size();
  for (const v1::Point& corner : placement.footprint())
    item["footprint"].push_back({corner.x(), corner.y()});
}

absl::StatusOr<Json> ParseJson(std::string_view text) try {
  static constexpr int kMaxDepth = 64;
  const auto check_depth = [](int depth, Json::parse_event_t, const Json&) {
    if (depth > kMaxDepth) throw std::length_error(fmt::format("it nests over {} deep", kMaxDepth));
    return false;
  };
  // This pass keeps nothing, since a parse that has a callback and keeps values takes quadratic
  // time.
  std::ignore = Json::parse(text, check_depth);
  return Json::parse(text);
} catch (const std::exception& error) {
  return InvalidArgument("cannot read the JSON: {}", error.what());
}

std::map<std::string, std::string> TextsOf(const Json& object) {
  std::map<std::string, std::string> texts;
  for (const auto& [key, value] : object.items()) {
    std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    if (!value.is_null() && !text.empty()) texts[key] = std::move(text);
  }
  return texts;
}

Json HitsToJson(const google::protobuf::RepeatedPtrField<v1::Hit>& hits) {
  Json list = Json::array();
  for (const v1::Hit& hit : hits) {
    Json& entry = list.emplace_back();
    entry["id"] = hit.id();
    entry["label"] = hit.label();
    entry["divergence"] = hit.divergence();
    if (hit.has_score()) entry["score"] = hit.score();
    if (hit.has_placement()) AddPlacement(hit.placement(), entry);
    if (!hit.metadata().empty()) entry["metadata"] = Sorted(hit.metadata());
  }
  return list;
}

std::string Printable(std::string_view text) {
  std::string shown;
  for (const char32_t point : utf8::utf8to32(utf8::replace_invalid(text))) {
    if (point < 0x20 || (point >= 0x7F && point < 0xA0)) {
      shown += fmt::format("\\x{:02x}", static_cast<unsigned>(point));
    } else {
      utf8::append(point, shown);
    }
  }
  return shown;
}

std::string Counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string Pairs(const google::protobuf::Map<std::string, std::string>& map) {
  std::string text;
  for (const auto& [key, value] : Sorted(map))
    text += fmt::format("{}{}={}", text.empty() ? "" : " ", key, value);
  return text;
}

void Table::Add(std::vector<std::string> row) {
  for (std::string& cell : row) cell = Printable(cell);
  rows_.push_back(std::move(row));
}

void Table::Print() const {
  std::vector<std::size_t> widths;
  for (const auto& row : rows_) {
    widths.resize(std::max(widths.size(), row.size()));
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], Width(row[i]));
  }
  for (const auto& row : rows_) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i)
      line.append(row[i]).append(widths[i] + 2 - Width(row[i]), ' ');
    line.erase(line.find_last_not_of(' ') + 1);
    fmt::print("{}\n", line);
  }
}

}  // namespace weft::cli
