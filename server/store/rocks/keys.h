// The keys of the embedded store. docs/storage.md has them as a table.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/core.h>

namespace weft::keys {

inline constexpr std::string_view kFormat = "format";
inline constexpr std::string_view kGenerations = "generations";
inline constexpr std::string_view kCollections = "c/";
inline constexpr std::string_view kReceipts = "r/";

// The byte that follows a collection's prefix, and says what the key holds.
inline constexpr char kItem = 'i', kThumbnail = 't', kOriginal = 'o', kRegion = 'f', kScene = 's',
                      kDerived = 'd', kRevision = 'r', kIndexFile = 'x', kChange = 'u';

// A kChange key has a revision of this many hexadecimal digits before its id.
inline constexpr std::size_t kRevisionDigits = 16;

inline std::string RevisionText(std::uint64_t revision) {
  return fmt::format("{:0{}x}", revision, kRevisionDigits);
}

inline std::string Collection(std::string_view name) {
  return std::string(kCollections).append(name);
}

// Every key of a collection's contents starts with this.
inline std::string Prefix(std::uint64_t generation) { return fmt::format("g/{:x}/", generation); }

// A key of a collection's contents, taken apart.
struct Parts {
  static std::optional<Parts> Of(std::string_view key) {
    if (!key.starts_with("g/")) return std::nullopt;
    Parts parts;
    const auto [slash, error] = std::from_chars(key.begin() + 2, key.end(), parts.generation, 16);
    if (error != std::errc() || key.end() - slash < 2 || *slash != '/') return std::nullopt;
    parts.kind = slash[1];
    parts.name = {slash + 2, key.end()};
    return parts;
  }

  std::string Key() const { return Prefix(generation) + kind + name; }

  std::uint64_t generation = 0;
  char kind = 0;
  std::string name;
};

}  // namespace weft::keys
