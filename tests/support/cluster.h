// Real PostgreSQL servers on loopback.
#pragma once

#include <string>

#include "tests/support/process.h"

namespace weft::test {

// A coordinator, which is node 0, and its shards, with the schema set up.
class Cluster {
 public:
  explicit Cluster(int shards = 2) { Control("start", {std::to_string(shards), "0"}); }
  ~Cluster() { RunProgram({SourcePath("scripts/cluster"), "stop", folder_.path()}); }

  std::string url() const {
    const std::string line = ReadBytes(folder_ / "store");
    return line.substr(0, line.find('\n'));
  }

  void Crash(int node) const { Control("crash", {std::to_string(node)}); }
  void Restart(int node) const { Control("up", {std::to_string(node)}); }

 private:
  void Control(const std::string& action, Arguments arguments) const {
    arguments.insert(arguments.begin(), {"env", "WEFT_BIN=" + ProgramPath(".").string(),
                                         SourcePath("scripts/cluster"), action, folder_.path()});
    const Outcome outcome = RunProgram(arguments);
    if (outcome.exit_code != 0) throw std::runtime_error("scripts/cluster failed: " + outcome.err);
  }

  TempDir folder_;
};

}  // namespace weft::test
