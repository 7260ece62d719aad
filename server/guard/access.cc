#include "server/guard/access.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <optional>
#include <utility>

#include <absl/strings/match.h>
#include <fmt/format.h>
#include <openssl/crypto.h>
#include <openssl/rand.h>
#include <spdlog/spdlog.h>

#include "base/access.h"
#include "base/remedy.h"
#include "server/collection/sha256.h"

namespace weft {
namespace {

// Appears whole or not at all, and only its owner can read it.
absl::Status CreateToken(const std::filesystem::path& path) {
  std::error_code error;
  if (std::filesystem::exists(path, error)) return absl::OkStatus();
  std::array<unsigned char, 32> bytes{};
  if (RAND_bytes(bytes.data(), bytes.size()) != 1)
    return Internal("there is no source of random numbers");
  const std::string line = fmt::format("{:02x}\n", fmt::join(bytes, ""));
  std::filesystem::create_directories(path.parent_path(), error);
  std::string draft = path.string() + ".XXXXXX";
  const int file = mkstemp(draft.data());
  const bool written = file >= 0 && write(file, line.data(), line.size()) == std::ssize(line) &&
                       fsync(file) == 0 && close(file) == 0 &&
                       rename(draft.c_str(), path.c_str()) == 0;
  if (!written)
    return FailedPrecondition("{}: cannot write a token: {}", path.string(),
                              std::generic_category().message(errno));
  spdlog::info("wrote a new token to {}", path.string());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<AccessControl> AccessControl::Load(const AccessOptions& options) {
  WEFT_RETURN_IF_ERROR(LoadTls(options.tls).status());
  if (options.create_token) {
    if (options.token_file.empty()) return InvalidArgument("--create-token needs --token-file");
    WEFT_RETURN_IF_ERROR(CreateToken(options.token_file));
  }
  AccessControl control;
  control.tls_ = options.tls;
  control.allow_cleartext_ = options.allow_cleartext;
  // A token that is in both files only reads, as the last match counts.
  for (const auto& [path, access] :
       {std::pair(options.token_file, Access::kWrite), {options.read_token_file, Access::kRead}}) {
    if (path.empty()) continue;
    WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> tokens, ReadTokens(path));
    for (const std::string& token : tokens)
      control.tokens_.push_back({.digest = Sha256().Add(token).Finish(), .access = access});
  }
  return control;
}

absl::Status AccessControl::CheckListener(const std::string& address) const {
  if (IsLoopback(address)) return absl::OkStatus();
  if (!needs_token()) {
    return FailedPrecondition(
        "{} is not on loopback, so anyone could call it; give --token-file, with --create-token to "
        "make one",
        address);
  }
  if (tls_.enabled() || allow_cleartext_) return absl::OkStatus();
  return FailedPrecondition(
      "{} is not on loopback, so tokens would cross the network in clear text; give --tls-cert and "
      "--tls-key, or --allow-cleartext if the network is private",
      address);
}

absl::Status AccessControl::Check(std::string_view authorization, Access needed) const {
  constexpr std::string_view kScheme = "Bearer ";
  if (!needs_token()) return absl::OkStatus();
  if (!absl::StartsWithIgnoreCase({authorization.data(), authorization.size()},
                                  {kScheme.data(), kScheme.size()})) {
    return Advise(absl::UnauthenticatedError("this server needs a token"), remedy::kGiveToken);
  }
  const std::string digest = Sha256().Add(authorization.substr(kScheme.size())).Finish();
  std::optional<Access> granted;
  for (const Token& token : tokens_) {
    if (CRYPTO_memcmp(token.digest.data(), digest.data(), digest.size()) == 0)
      granted = token.access;
  }
  if (!granted) return absl::UnauthenticatedError("the server does not know that token");
  if (needed > *granted)
    return absl::PermissionDeniedError("that token is read-only, and this call writes");
  return absl::OkStatus();
}

}  // namespace weft
