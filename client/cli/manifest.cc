#include "client/cli/manifest.h"

#include <csv.h>

#include <algorithm>
#include <map>
#include <regex>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <utf8cpp/utf8.h>
#include <nlohmann/json.hpp>

#include "client/cli/output.h"

namespace weft::cli {
namespace {

using Row = std::vector<std::string>;

struct Record {
  std::size_t row;  // From 1, as a spreadsheet or an editor shows it.
  std::map<std::string, std::string> fields;
};

// "File Name" and "filename" both mean "path". Any other heading is only put in lower case.
std::string KeyOf(const std::string& heading) {
  static const std::map<std::string, std::string> kKnown{
      {"path", "path"},   {"file", "path"},   {"filename", "path"},       {"filepath", "path"},
      {"label", "label"}, {"class", "label"}, {"pixelsize", "pixel_size"}};
  const std::string key = absl::AsciiStrToLower(heading);
  const auto known = kKnown.find(absl::StrReplaceAll(key, {{" ", ""}, {"_", ""}, {"-", ""}}));
  return known == kKnown.end() ? key : known->second;
}

// Spreadsheets also pad with no-break spaces.
std::string Trimmed(const std::string& cell) {
  static const std::regex kPadding("^(\\s|\xC2\xA0)+|(\\s|\xC2\xA0)+$");
  const auto plain = [](char c) { return absl::ascii_isgraph(c); };
  return cell.empty() || (plain(cell.front()) && plain(cell.back()))
             ? cell
             : std::regex_replace(cell, kPadding, "");
}

absl::StatusOr<std::vector<Row>> ParseCsv(const std::string& text, char delimiter) {
  std::vector<Row> rows(1);
  const auto on_cell = [](void* bytes, std::size_t size, void* into) {
    static_cast<std::vector<Row>*>(into)->back().push_back(
        Trimmed({static_cast<const char*>(bytes), size}));
  };
  const auto on_row = [](int /*ending*/, void* into) {
    static_cast<std::vector<Row>*>(into)->emplace_back();
  };
  csv_parser parser{};
  csv_init(&parser, CSV_STRICT_FINI | CSV_STRICT | CSV_REPALL_NL | CSV_APPEND_NULL);
  csv_set_delim(&parser, delimiter);
  const bool whole =
      csv_parse(&parser, text.data(), text.size(), on_cell, on_row, &rows) == text.size() &&
      csv_fini(&parser, on_cell, on_row, &rows) == 0;
  csv_free(&parser);
  if (!whole)
    return InvalidArgument(
        "row {} has a stray or unclosed quote; put the cell in quotes, and double those within it",
        rows.size());
  return rows;
}

absl::StatusOr<std::vector<Record>> RecordsOf(const std::vector<Row>& rows, std::size_t header,
                                              char delimiter) {
  static const std::regex kDecimalComma(R"(-?\d+,\d+([eE][-+]?\d+)?)");
  Row keys(rows[header].size());
  std::ranges::transform(rows[header], keys.begin(), KeyOf);
  for (const std::string& key : keys) {
    if (!key.empty() && std::ranges::count(keys, key) > 1)
      return InvalidArgument("row {} has two columns for '{}'", header + 1, key);
  }
  std::vector<Record> records;
  for (std::size_t r = header + 1; r < rows.size(); ++r) {
    Record record{.row = r + 1};
    for (std::size_t c = 0; c < rows[r].size() && rows[r] != rows[header]; ++c) {
      std::string cell = rows[r][c];
      if (cell.empty()) continue;
      if (c >= keys.size() || keys[c].empty())
        return InvalidArgument("row {} has '{}' in a column without a heading", r + 1, cell);
      // Spreadsheets part cells with semicolons where a comma marks decimals.
      const bool text = keys[c] == "path" || keys[c] == "id" || keys[c] == "label";
      if (delimiter == ';' && !text && cell.size() < 40 && std::regex_match(cell, kDecimalComma))
        std::ranges::replace(cell, ',', '.');
      record.fields[keys[c]] = std::move(cell);
    }
    if (!record.fields.empty()) records.push_back(std::move(record));
  }
  return records;
}

// The header is the first row with a path column, and the delimiter is the one that gives it.
absl::StatusOr<std::vector<Record>> ReadCsv(const std::string& text) {
  constexpr int kMostLinesAbove = 50;
  int line = 0;
  for (const absl::string_view candidate : absl::StrSplit(text, '\n')) {
    for (const char delimiter : {',', ';', '\t', '|'}) {
      const auto is_header = [](const Row& row) {
        return std::ranges::find(row, "path", KeyOf) != row.end();
      };
      if (const auto cells = ParseCsv(std::string(candidate), delimiter);
          !cells.ok() || !is_header(cells->front()))
        continue;
      WEFT_ASSIGN_OR_RETURN(const std::vector<Row> rows, ParseCsv(text, delimiter));
      return RecordsOf(rows,
                       std::min<std::size_t>(std::ranges::find_if(rows, is_header) - rows.begin(),
                                             rows.size() - 1),
                       delimiter);
    }
    if (++line == kMostLinesAbove) break;
  }
  return InvalidArgument(
      "no column is headed 'path'; the others may be id, label, pixel_size and any metadata");
}

absl::StatusOr<std::vector<Record>> ReadJsonLines(const std::string& text) {
  std::vector<Record> records;
  std::size_t row = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++row;
    if (absl::StripAsciiWhitespace(line).empty()) continue;
    const absl::StatusOr<Json> object = ParseJson({line.data(), line.size()});
    if (!object.ok() || !object->is_object())
      return InvalidArgument("row {} is not one JSON object; JSON Lines has one on each line", row);
    Record& record = records.emplace_back(Record{.row = row});
    for (const auto& [name, value] : object->items()) {
      const bool nested = KeyOf(name) == "metadata" && value.is_object();
      for (const auto& [key, cell] : TextsOf(nested ? value : Json{{name, value}})) {
        if (!record.fields.emplace(nested ? key : KeyOf(key), cell).second)
          return InvalidArgument("row {} has two values for '{}'", row, key);
      }
    }
  }
  return records;
}

absl::StatusOr<FoundFile> FileOf(Record record, const std::filesystem::path& folder) {
  const auto take = [&](const char* key) {
    auto field = record.fields.extract(key);
    return field.empty() ? "" : std::move(field.mapped());
  };
  std::string path = take("path");
  if (path.empty()) return InvalidArgument("row {} has no path", record.row);
  if (std::error_code error; !std::filesystem::exists(folder / path, error))
    std::ranges::replace(path, '\\', '/');
  FoundFile file{.path = folder / path, .id = take("id"), .label = take("label")};
  if (file.id.empty()) file.id = std::filesystem::path(path).lexically_normal();
  if (const std::string size = take("pixel_size");
      !size.empty() && (!absl::SimpleAtod(size, &file.pixel_size) || file.pixel_size <= 0)) {
    return InvalidArgument("row {} has the pixel size '{}'; write a number of metres, such as 0.5",
                           record.row, size);
  }
  file.metadata = std::move(record.fields);
  return file;
}

absl::StatusOr<std::vector<FoundFile>> Parse(const std::string& bytes,
                                             const std::filesystem::path& folder) {
  const std::string text =
      absl::StrReplaceAll(bytes, {{"\xEF\xBB\xBF", ""}, {"\r\n", "\n"}, {"\r", "\n"}});
  if (const auto bad =
          std::min(utf8::find_invalid(text.begin(), text.end()), std::ranges::find(text, '\0'));
      bad != text.end()) {
    return InvalidArgument("line {} is not UTF-8 text; save the file as \"CSV UTF-8\"",
                           1 + std::count(text.begin(), bad, '\n'));
  }
  const std::size_t first = text.find_first_not_of(" \t\n");
  WEFT_ASSIGN_OR_RETURN(std::vector<Record> records,
                        first != std::string::npos && (text[first] == '{' || text[first] == '[')
                            ? ReadJsonLines(text)
                            : ReadCsv(text));
  if (records.empty()) return InvalidArgument("it lists no images");
  std::vector<FoundFile> files;
  for (Record& record : records) {
    WEFT_ASSIGN_OR_RETURN(files.emplace_back(), FileOf(std::move(record), folder));
  }
  return files;
}

}  // namespace

absl::StatusOr<std::vector<FoundFile>> ReadManifest(const std::filesystem::path& path) {
  WEFT_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path));
  return About(PathText(path), Parse(bytes, path.parent_path()));
}

}  // namespace weft::cli
