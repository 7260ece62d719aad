// What a command of the `weft` program implements.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "client/client.h"

namespace weft::cli {

// Lets commands declare their arguments without including the parser, which is slow to compile.
class Flags {
 public:
  using Target = std::variant<bool*, std::string*, std::uint32_t*, double*,
                              std::vector<std::string>*, std::optional<std::string>*,
                              std::optional<std::uint32_t>*, std::optional<double>*>;

  virtual ~Flags() = default;

  // A name without dashes is positional. A list takes one value each time its flag is given.
  virtual void Optional(const std::string& name, Target target, const std::string& help) = 0;
  virtual void Required(const std::string& name, Target target, const std::string& help) = 0;
};

struct Context {
  Client client;
  bool json = false;
};

class Command {
 public:
  virtual ~Command() = default;

  virtual void Declare(Flags& flags) = 0;
  virtual absl::Status Run(const Context& context) = 0;
};

struct CommandEntry {
  std::string name;
  std::string summary;
  std::shared_ptr<Command> command;
};

// Each is defined in the file of the same name.
std::vector<CommandEntry> ClassifyCommands();
std::vector<CommandEntry> CollectionCommands();
std::vector<CommandEntry> EvaluateCommands();
std::vector<CommandEntry> IngestCommands();
std::vector<CommandEntry> ItemCommands();
std::vector<CommandEntry> SearchCommands();
std::vector<CommandEntry> SegmentCommands();
std::vector<CommandEntry> SynthesisCommands();
std::vector<CommandEntry> TransferCommands();

// A fault in the command line itself, which exits with status 2.
absl::Status WrongUsage(const std::string& message);
bool IsWrongUsage(const absl::Status& status);

}  // namespace weft::cli
