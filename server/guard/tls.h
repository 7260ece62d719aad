// The server's certificates.
#pragma once

#include <memory>
#include <string>

#include <openssl/types.h>

#include "base/status.h"

namespace weft {

// Every one is a path, or empty.
struct TlsFiles {
  std::string certificate, key;
  std::string client_ca;  // If set, every client needs a certificate that this has signed.

  bool enabled() const { return !certificate.empty(); }
};

using TlsContext = std::shared_ptr<SSL_CTX>;

// Null without TLS. Names the file that cannot be used, which gRPC would not.
absl::StatusOr<TlsContext> LoadTls(const TlsFiles& files);

}  // namespace weft
