#include "server/flags.h"

#include <algorithm>
#include <type_traits>

#include <absl/strings/ascii.h>
#include <CLI/CLI.hpp>

namespace weft {

std::variant<Flags, int> Flags::Parse(int argc, char** argv) {
  Flags flags;
  CLI::App app("The Weft server: finds, classifies, segments and synthesises images by texture.",
               "weftd");
  app.set_version_flag("--version", "weftd " WEFT_VERSION);
  const auto add = [&]<typename T>(const std::string& name, T& value, const std::string& help) {
    std::string variable = "WEFT_" + absl::AsciiStrToUpper(name);
    std::ranges::replace(variable, '-', '_');
    if constexpr (std::is_same_v<T, bool>) {
      return app.add_flag("--" + name, value, help)->envname(variable);
    } else {
      return app.add_option("--" + name, value, help)->envname(variable)->capture_default_str();
    }
  };
  add("data", flags.data, "The folder to keep collections in; made if missing");
  add("salvage", flags.salvage,
      "Open a store whose log is damaged, with all that is intact, and say what is lost");
  add("store", flags.store, "A postgresql:// URL to keep them at instead");
  add("set-up", flags.set_up, "Make the store's schema, or renew its shards' passwords, and exit");
  CLI::Option* adopt =
      add("adopt", flags.adopt,
          "Take back the shards' collections that the store does not know, and exit");
  add("adopt-like", flags.adopt_like,
      "With --adopt: the collection whose settings to give to those that record none")
      ->needs(adopt);
  add("shard", flags.shards,
      "With --set-up: a shard's URL, as the store reaches it; repeat it for each")
      ->multi_option_policy(CLI::MultiOptionPolicy::Join)
      ->delimiter(' ');
  add("listen", flags.listen, "HOST:PORT for gRPC; port 0 takes a free one");
  const CLI::Option* http =
      add("http", flags.http, "HOST:PORT for the console, the JSON gateway and metrics, or off");
  add("token-file", flags.access.token_file, "Tokens that may read and write, one a line");
  add("read-token-file", flags.access.read_token_file, "Tokens that may only read");
  add("create-token", flags.access.create_token,
      "Write a random token to --token-file if it is missing");
  add("tls-cert", flags.access.tls.certificate,
      "The server's PEM certificate chain, for both ports");
  add("tls-key", flags.access.tls.key, "Its PEM key");
  add("tls-client-ca", flags.access.tls.client_ca,
      "Require client certificates that these PEM certificates signed");
  add("allow-cleartext", flags.access.allow_cleartext, "Take tokens without TLS beyond loopback");
  add("backup-dir", flags.backup_dir, "The folder for backups; without it there are none");
  add("spool-limit", flags.spool_gigabytes, "Gigabytes of uploaded scenes to hold at most")
      ->check(CLI::Range(0.0, 1e6));
  add("inflight-limit", flags.inflight_megabytes,
      "MiB of requests to work on at once, and of images that ingests may queue")
      ->check(CLI::Range(1, 1 << 20));
  add("queue-limit", flags.queue, "Calls of each kind that may wait their turn")
      ->check(CLI::Range(0, 1024));
  add("log-format", flags.log_format, "")->check(CLI::IsMember({"text", "json"}));
  add("log-level", flags.log_level, "debug logs every call")
      ->check(CLI::IsMember({"debug", "info", "warning", "error"}));
  try {
    app.parse(argc, argv);
    const bool needs_store = flags.set_up || flags.adopt;
    if (flags.store.empty() && (needs_store || flags.data.empty()))
      throw CLI::RequiredError(needs_store ? "--store" : "--data or --store");
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  flags.http_was_chosen = !http->empty();
  return flags;
}

}  // namespace weft
