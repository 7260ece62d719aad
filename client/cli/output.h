// Results go to standard output, and everything else to standard error.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include <google/protobuf/map.h>
#include <google/protobuf/message.h>
#include <nlohmann/json_fwd.hpp>

#include "base/status.h"
#include "weft/v1/types.pb.h"

namespace weft::cli {

using Json = nlohmann::ordered_json;

// A line for the user, on standard error.
void Say(std::string_view message);

void PrintJson(const Json& line);
// With the field names of the .proto file, and with fields that are zero or false.
Json ToJson(const google::protobuf::Message& message);

// Adds an item's scene, box, pixel size and footprint, as far as it has them.
void AddPlacement(const v1::Placement& placement, Json& item);
// Refuses nesting that no real file has, before it can exhaust the stack.
absl::StatusOr<Json> ParseJson(std::string_view text);
// An object's members as text, without those that are null or empty.
std::map<std::string, std::string> TextsOf(const Json& object);

Json HitsToJson(const google::protobuf::RepeatedPtrField<v1::Hit>& hits);

// `text` with control characters spelled out, so that stored text cannot drive a terminal.
std::string Printable(std::string_view text);

// "1 item" or "2 items".
std::string Counted(std::size_t count, std::string_view noun);

template <typename Value>
std::map<std::string, Value> Sorted(const google::protobuf::Map<std::string, Value>& map) {
  return {map.begin(), map.end()};
}

// "a=1 b=2", in order of key.
std::string Pairs(const google::protobuf::Map<std::string, std::string>& map);

// Aligned columns. The header is the first row.
class Table {
 public:
  Table() = default;
  explicit Table(std::vector<std::string> header) { Add(std::move(header)); }

  void Add(std::vector<std::string> row);
  std::size_t size() const { return rows_.size(); }
  void Print() const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace weft::cli
