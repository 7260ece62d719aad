// weft: the command-line client.

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <type_traits>

#include <grpc/support/log.h>
#include <CLI/CLI.hpp>

#include "client/cli/command.h"
#include "client/cli/output.h"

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
  app.add_option("--server", options.address, "HOST:PORT")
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

  std::shared_ptr<Command> chosen;
  for (const auto group : {IngestCommands, SearchCommands, ClassifyCommands, EvaluateCommands,
                           SegmentCommands, SynthesisCommands, CollectionCommands, ItemCommands}) {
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
  gpr_set_log_function([](gpr_log_func_args*) {});  // Whatever matters comes back as a status.
  // Never destroyed: gRPC takes longer to shut down than most commands take to run.
  static const Context& context = *new Context{.client = Client(options), .json = json};
  absl::Status status = chosen->Run(context);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    status.Update(DataLoss("could not write all of the output"));
  if (status.ok()) return 0;
  Say(fmt::format("weft: {}", MessageOf(status)));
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
