#include "server/guard/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>

namespace weft {

absl::StatusOr<TlsContext> LoadTls(const TlsFiles& files) {
  if (files.certificate.empty() != files.key.empty() ||
      (!files.enabled() && !files.client_ca.empty()))
    return InvalidArgument("TLS needs both --tls-cert and --tls-key");
  if (!files.enabled()) return nullptr;
  TlsContext owner(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* context = owner.get();
  const auto refuse = [](const std::string& path, std::string_view what) {
    return InvalidArgument("{}: cannot read it as {}: {}", path, what,
                           ERR_error_string(ERR_get_error(), nullptr));
  };
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
  if (SSL_CTX_use_certificate_chain_file(context, files.certificate.c_str()) != 1)
    return refuse(files.certificate, "a PEM certificate");
  if (SSL_CTX_use_PrivateKey_file(context, files.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(context) != 1)
    return refuse(files.key, "the certificate's unencrypted PEM key");
  if (files.client_ca.empty()) return owner;
  if (SSL_CTX_load_verify_file(context, files.client_ca.c_str()) != 1)
    return refuse(files.client_ca, "PEM certificates");
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  // Without one, OpenSSL refuses a client that resumes its session, as browsers do.
  SSL_CTX_set_session_id_context(context, reinterpret_cast<const unsigned char*>("weft"), 4);
  return owner;
}

}  // namespace weft
