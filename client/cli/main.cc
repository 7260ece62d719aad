// weft: the command-line client.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <type_traits>

#include <grpc/support/log.h>
#include <CLI/CLI.hpp>

#include "base/access.h"
#include "client/cli/command.h"
#include "client/cli/output.h"
#include "client/cli/remedies.h"

namespace weft::cli {
namespace {

constexpr int kFailed = 1, kWrongUsage = 2;

class ParserFlags : public Flags {
 public:
  explicit ParserFlags(CLI::App& app) : app_(app) {}

  void Optional(const std::string& name, Target target, const std::string& help) override {
    Add(name, target, help);
  }
  void Required(const std::string& name, Target target, const std::string& help) override {
    Add(name, target, help)->required();
  }

 private:
  CLI::Option* Add(const std::string& name, Target target, const std::string& help) {
    return std::visit(
        [&]<typename T>(T* value) {
          if constexpr (std::is_same_v<T, bool>) {
            return app_.add_flag(name, *value, help);
          } else if constexpr (std::is_same_v<T, std::vector<std::string>>) {
            // The callback form, because the other reads "[a,b]" as a list and a file may be named
            // so.
            const auto keep = [value](const CLI::results_t& results) {
              *value = results;
              return true;
            };
            CLI::Option* option = app_.add_option(name, keep, help)->type_name("TEXT")->take_all();
            return name.starts_with('-') ? option : option->expected(1, -1)->allow_extra_args();
          } else if constexpr (std::is_arithmetic_v<T>) {
            return app_.add_option(name, *value, help)->capture_default_str();
          } else if constexpr (std::is_same_v<T, std::string>) {
            return app_.add_option(name, *value, help);
          } else {
            using Value = T::value_type;
            return app_.add_option_function<Value>(
                name, [value](const Value& given) { *value = given; }, help);
          }
        },
        target);
  }

  CLI::App& app_;
};

std::chrono::milliseconds Seconds(double seconds) {
  return std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds));
}

struct CredentialFlags {
  void Declare(CLI::App& app, ClientOptions& options) {
    app.add_option("--token-file", token_file, "A file whose first token to send")
        ->envname("WEFT_TOKEN_FILE");
    app.add_flag("--tls", tls, "Use TLS, and trust the system's authorities")->envname("WEFT_TLS");
    app.add_option("--ca", ca, "Use TLS, and trust these PEM certificates")->envname("WEFT_CA");
    CLI::Option* own = app.add_option("--cert", certificate, "This client's PEM certificate")
                           ->envname("WEFT_CERT");
    own->needs(app.add_option("--key", key, "Its PEM key")->envname("WEFT_KEY")->needs(own));
    app.add_flag("--allow-cleartext", options.allow_cleartext,
                 "Send the token without TLS beyond loopback")
        ->envname("WEFT_ALLOW_CLEARTEXT");
  }

  absl::Status Fill(ClientOptions& options) const {
    if (!token_file.empty()) {
      WEFT_ASSIGN_OR_RETURN(const std::vector<std::string> tokens, ReadTokens(token_file));
      options.token = tokens.front();
    }
    if (!tls && ca.empty() && certificate.empty()) return absl::OkStatus();
    TlsOptions& pem = options.tls.emplace();
    for (const auto& [path, text] :
         {std::pair(ca, &pem.ca), {certificate, &pem.certificate}, {key, &pem.key}}) {
      if (path.empty()) continue;
      WEFT_ASSIGN_OR_RETURN(*text, ReadSmallFile(path));
      if (!text->contains("-----BEGIN")) return InvalidArgument("{} is not a PEM file", path);
    }
    return absl::OkStatus();
  }

  std::string token_file, ca, certificate, key;
  bool tls = false;
};

absl::Status Run(Command& command, ClientOptions options, const CredentialFlags& credentials,
                 bool json) {
  WEFT_RETURN_IF_ERROR(credentials.Fill(options));
  gpr_set_log_function([](gpr_log_func_args*) {});  // Whatever matters comes back as a status.
  // Never destroyed: gRPC takes longer to shut down than most commands take to run.
  static const Context& context = *new Context{.client = Client(options), .json = json};
  absl::Status status = command.Run(context);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    status.Update(DataLoss("could not write all of the output"));
  return status;
}

int Main(int argc, char** argv) {
  CLI::App app(
      "Finds, classifies, segments and synthesises images by texture, through a Weft server.",
      "weft");
  app.set_version_flag("--version", "weft " WEFT_VERSION);
  app.require_subcommand(0, 1)->fallthrough();
  ClientOptions options;
  bool json = false;
  double timeout = 0;
  double retry_for = std::chrono::duration<double>(options.retry_for).count();
  app.add_option("--server", options.address, "HOST:PORT, or several with commas between them")
      ->envname("WEFT_SERVER")
      ->capture_default_str();
  app.add_flag("--json", json, "Print one JSON object a line");
  app.add_option("--timeout", timeout,
                 "Seconds to wait for an answer; by default 300, and a day for long jobs")
      ->envname("WEFT_TIMEOUT")
      ->check(CLI::Range(0.001, 1e6));
  app.add_option("--retry-for", retry_for, "Seconds to keep trying an unavailable server")
      ->envname("WEFT_RETRY_FOR")
      ->check(CLI::Range(0.0, 1e6))
      ->capture_default_str();

  CredentialFlags credentials;
  credentials.Declare(app, options);

  std::shared_ptr<Command> chosen;
  for (const auto group :
       {IngestCommands, SearchCommands, ClassifyCommands, EvaluateCommands, SegmentCommands,
        SynthesisCommands, CollectionCommands, ItemCommands, TransferCommands}) {
    for (const CommandEntry& entry : group()) {
      CLI::App* parser = app.add_subcommand(entry.name, entry.summary);
      parser->callback([&chosen, command = entry.command] { chosen = command; });
      ParserFlags flags(*parser);
      entry.command->Declare(flags);
    }
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kWrongUsage;
  }
  if (chosen == nullptr) {
    fmt::print(stderr, "{}", app.help());
    return kWrongUsage;
  }

  if (timeout > 0) options.timeout = Seconds(timeout);
  options.retry_for = Seconds(retry_for);
  const absl::Status status = Run(*chosen, options, credentials, json);
  if (status.ok()) return 0;
  Say(fmt::format("weft: {}", Explained(status)));
  return IsWrongUsage(status) ? kWrongUsage : kFailed;
}

}  // namespace
}  // namespace weft::cli

int main(int argc, char** argv) try {
  return weft::cli::Main(argc, argv);
} catch (const std::exception& error) {
  std::fprintf(stderr, "weft: %s\n", error.what());
  return weft::cli::kFailed;
}
