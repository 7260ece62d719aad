// Rules about tokens and addresses that the client and the server share.
#pragma once

#include <arpa/inet.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "base/status.h"

namespace weft {

// gRPC's health service says of this name whether the server takes writes.
inline constexpr const char* kWritesHealthService = "weft.v1.WeftService.Writes";

// Returns the host part of HOST, HOST:PORT or [HOST]:PORT.
inline std::string HostOf(std::string_view address) {
  if (address.starts_with('[')) return std::string(address.substr(1, address.find(']') - 1));
  return std::string(address.substr(0, address.rfind(':')));
}

// Returns whether `address` can only be this machine. No name is looked up, so localhost is the
// only name that counts.
inline bool IsLoopback(std::string_view address) {
  const std::string host = absl::AsciiStrToLower(HostOf(address));
  in_addr four{};
  in6_addr six{};
  return host == "localhost" ||
         (inet_pton(AF_INET, host.c_str(), &four) == 1 &&
          ntohl(four.s_addr) >> 24 == IN_LOOPBACKNET) ||
         (inet_pton(AF_INET6, host.c_str(), &six) == 1 && IN6_IS_ADDR_LOOPBACK(&six));
}

// Reads the whole of a key, a certificate or a file of tokens. Fails unless it is under 1 MiB.
inline absl::StatusOr<std::string> ReadSmallFile(const std::filesystem::path& path) {
  std::string bytes(std::size_t{1} << 20, '\0');
  std::ifstream file(path, std::ios::binary);
  bytes.resize(file.read(bytes.data(), std::ssize(bytes)).gcount());
  if (file.eof()) return bytes;
  return InvalidArgument("{}: {}", path.string(),
                         file ? "it is over 1 MiB" : std::generic_category().message(errno));
}

// Reads one token per line, skipping empty lines and those that start with "#". Fails if a token is
// malformed or there is none. No error quotes a token.
inline absl::StatusOr<std::vector<std::string>> ReadTokens(const std::filesystem::path& path) {
  constexpr std::size_t kShortest = 16;
  WEFT_ASSIGN_OR_RETURN(const std::string text, ReadSmallFile(path));
  std::vector<std::string> tokens;
  for (const absl::string_view line :
       absl::StrSplit(absl::StripPrefix(text, "\xEF\xBB\xBF"), absl::ByAnyChar("\r\n"))) {
    const absl::string_view token = absl::StripAsciiWhitespace(line);
    if (token.empty() || token[0] == '#') continue;
    // A token may not contain "%", because the HTTP server would decode %41 as A.
    if (token.size() < kShortest || token.find('%') != absl::string_view::npos ||
        !std::ranges::all_of(token, absl::ascii_isgraph)) {
      return InvalidArgument(
          "{}: token {} is not {} or more ASCII characters without spaces or %; `openssl rand -hex "
          "32` "
          "makes one",
          path.string(), tokens.size() + 1, kShortest);
    }
    tokens.emplace_back(token);
  }
  if (tokens.empty()) return InvalidArgument("{}: there is no token in it", path.string());
  return tokens;
}

}  // namespace weft
