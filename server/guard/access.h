// Who may call the server, and how they reach it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "server/guard/tls.h"

namespace weft {

enum class Access : std::uint8_t { kRead, kWrite };

struct AccessOptions {
  std::string token_file, read_token_file;
  bool create_token = false;  // Writes a random one to `token_file`, if that is missing.
  bool allow_cleartext = false;
  TlsFiles tls;
};

// Immutable.
class AccessControl {
 public:
  static absl::StatusOr<AccessControl> Load(const AccessOptions& options);

  const TlsFiles& tls() const { return tls_; }
  bool needs_token() const { return !tokens_.empty(); }

  // Refuses an address at which strangers could call, or read tokens on their way.
  absl::Status CheckListener(const std::string& address) const;

  // `authorization` is that header's value. UNAUTHENTICATED or PERMISSION_DENIED.
  absl::Status Check(std::string_view authorization, Access needed) const;

 private:
  struct Token {
    std::string digest;  // Of one length, so that comparing them shows nothing of the token's.
    Access access;
  };

  std::vector<Token> tokens_;
  TlsFiles tls_;
  bool allow_cleartext_ = false;
};

}  // namespace weft
