// Real PostgreSQL servers on loopback.
#pragma once

#include <optional>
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

  // The system may have the programs of another version of PostgreSQL too.
  static std::string Tool(const std::string& name) {
    const std::string folder = RunProgram({SourcePath("scripts/install-tools")}).out;
    return Path(folder.substr(0, folder.find('\n'))) / name;
  }
  // Node 0 is the coordinator.
  std::string NodeUrl(int node) const {
    const std::string port = ReadBytes(folder_ / fmt::format("{}/port", node));
    return fmt::format("{}:{}/postgres", url().substr(0, url().rfind(':')), std::stoi(port));
  }
  // Runs statements with psql, and returns what they print.
  std::string Sql(int node, const std::string& statements) const {
    const Outcome outcome =
        RunProgram({Tool("psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", NodeUrl(node), "-f",
                    scripts_.Write("script.sql", statements)});
    if (outcome.exit_code != 0) throw std::runtime_error("psql failed: " + outcome.err);
    return outcome.out;
  }

 private:
  void Control(const std::string& action, Arguments arguments) const {
    arguments.insert(arguments.begin(), {"env", "WEFT_BIN=" + ProgramPath(".").string(),
                                         SourcePath("scripts/cluster"), action, folder_.path()});
    const Outcome outcome = RunProgram(arguments);
    if (outcome.exit_code != 0) throw std::runtime_error("scripts/cluster failed: " + outcome.err);
  }

  TempDir folder_, scripts_;
};

// A fixture for tests that must hold on both stores. Instantiate it with WEFT_ON_BOTH_STORES.
class OnBothStores : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (GetParam() == "PostgreSql") {
      WEFT_SKIP_WITHOUT_TOOL("postgres");
      cluster_.emplace();
    }
    server_.emplace(cluster_ ? Arguments{"--store", cluster_->url()} : Arguments{});
  }

  TempDir folder_;
  std::optional<Cluster> cluster_;
  std::optional<TestServer> server_;
};

#define WEFT_ON_BOTH_STORES(Suite)                                                \
  INSTANTIATE_TEST_SUITE_P(Each, Suite, testing::Values("RocksDb", "PostgreSql"), \
                           [](const auto& store) { return store.param; })

}  // namespace weft::test
