// The examples, the installed libraries and the completions, as a user would meet them.

#include <absl/strings/str_cat.h>

#include "tests/support/process.h"

namespace weft::test {
namespace {

using testing::StartsWith;

std::string Output(const Arguments& command) {
  const Outcome outcome = RunProgram(command);
  EXPECT_EQ(outcome.exit_code, 0) << outcome.out << outcome.err;
  return outcome.out;
}

class Examples : public testing::Test {
 protected:
  TempDir folder_;
  TestServer server_;
  std::string wood_ = folder_.Write("wood.png", Pattern("wood")),
              dots_ = folder_.Write("dots.png", Pattern("dots"));
  std::string divergence_ =
      absl::StrCat(server_.Json({"compare", wood_, dots_}).at(0)["divergence"].get<double>());
  std::string ranking_ = fmt::format("0 {}\n{} {}\n", wood_, divergence_, dots_);
};

TEST_F(Examples, InCppBuildAgainstAnInstalledWeft) {
  if (kSanitized) GTEST_SKIP() << "sanitized libraries do not link into a plain program";
  Output({"cmake", "--install", ProgramPath(".."), "--prefix", folder_ / "prefix"});
  Output({"cmake", "-S", folder_ / "prefix/share/doc/weft/examples/cpp", "-B", folder_ / "build",
          "-G", "Ninja", "-DCMAKE_PREFIX_PATH=" + folder_ / "prefix"});
  Output({"cmake", "--build", folder_ / "build"});
  EXPECT_EQ(Output({folder_ / "build/search", server_.address(), wood_, dots_}), ranking_);
  EXPECT_EQ(Output({folder_ / "build/compare", wood_, dots_}), divergence_ + "\n");
}

TEST_F(Examples, InPython) {
  const std::string out = folder_.path();
  Arguments protoc{Python(),
                   "-m",
                   "grpc_tools.protoc",
                   "--proto_path=" + SourcePath("proto").string(),
                   "--python_out=" + out,
                   "--grpc_python_out=" + out};
  for (const Path& file : FilesUnder(SourcePath("proto/weft"))) protoc.push_back(file);
  Output(protoc);
  EXPECT_EQ(Output({"env", "no_proxy=127.0.0.1", "PYTHONPATH=" + out, Python(),
                    SourcePath("examples/search.py"), server_.address(), wood_, dots_}),
            ranking_);
}

TEST_F(Examples, WithGrpcurl) {
  WEFT_SKIP_WITHOUT_TOOL("grpcurl");
  server_.Json({"ingest", "example", wood_, dots_});
  EXPECT_EQ(nlohmann::json::parse(Output(
                {SourcePath("examples/search.sh"), server_.address(), dots_}))["hits"][0]["id"],
            "dots.png");
}

TEST(Completion, OffersCommandsAndTheirFlags) {
  const auto complete = [](const Arguments& words) {
    Arguments command{
        "bash", "-c",
        R"(source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _weft "$1"; echo "${COMPREPLY[@]}")",
        SourcePath("packaging/completion.bash")};
    command.insert(command.end(), words.begin(), words.end());
    return Output(command);
  };
  EXPECT_EQ(complete({ProgramPath("weft"), "se"}), "search segment\n");
  EXPECT_EQ(complete({ProgramPath("weft"), "--json", "search", "c", "--rer"}), "--rerank\n");
  EXPECT_THAT(complete({ProgramPath("weftd"), "--tls"}), StartsWith("--tls-cert --tls-key"));
}

TEST(Compose, PublishesOnlyOnLoopback) {
  WEFT_SKIP_WITHOUT_TOOL("docker-compose");
  for (const Path& file : FilesUnder(SourcePath("docker"))) {
    if (!file.filename().string().starts_with("compose")) continue;
    const auto config =
        nlohmann::json::parse(Output({"env", "WEFT_PASSWORD=x", "WEFT_TOKEN=x", "docker-compose",
                                      "-f", file, "config", "--format", "json"}));
    int ports = 0;
    for (const nlohmann::json& service : config["services"]) {
      for (const nlohmann::json& port : service.value("ports", nlohmann::json::array())) {
        EXPECT_EQ(port["host_ip"], "127.0.0.1") << file;
        ++ports;
      }
    }
    EXPECT_GT(ports, 0);
  }
}

TEST(Compose, GivesBackupsAndTemporaryFilesVolumesOfTheirOwn) {
  WEFT_SKIP_WITHOUT_TOOL("docker-compose");
  const nlohmann::json service =
      nlohmann::json::parse(Output({"docker-compose", "-f", SourcePath("docker/compose.yaml"),
                                    "config", "--format", "json"}))["services"]["weft"];
  std::map<std::string, std::string> sources;
  for (const nlohmann::json& volume : service["volumes"])
    sources[volume["target"]] = volume["source"];
  const std::string backups = service["environment"]["WEFT_BACKUP_DIR"];
  ASSERT_THAT(sources,
              testing::IsSupersetOf({testing::Key(backups), testing::Key(std::string("/tmp"))}));
  EXPECT_NE(sources[backups], sources["/data"]);
}

TEST(Kubernetes, GivesBackupsAndTemporaryFilesVolumesOfTheirOwn) {
  EXPECT_EQ(Output({Python(), "-c", R"(
import sys, yaml
pod = [d for d in yaml.safe_load_all(open(sys.argv[1])) if d["kind"] == "StatefulSet"][0]
pod = pod["spec"]["template"]["spec"]
mounts = {m["mountPath"]: m["name"] for m in pod["containers"][0]["volumeMounts"]}
kinds = {v["name"]: [k for k in v if k != "name"][0] for v in pod["volumes"]}
backups = {e["name"]: e["value"] for e in pod["containers"][0]["env"]}["WEFT_BACKUP_DIR"]
print(kinds[mounts[backups]], kinds[mounts["/tmp"]]))",
                    SourcePath("docker/kubernetes/weft.yaml")}),
            "persistentVolumeClaim emptyDir\n");
}

TEST(SystemdUnit, NeverGivesUpAndMayWriteToABackupFolderOutsideItsState) {
  const std::string unit = ReadBytes(SourcePath("packaging/weftd.service"));
  // systemd reads this key only in the first section.
  EXPECT_LT(unit.find("\nStartLimitIntervalSec=0\n"), unit.find("[Service]"));
  for (const char* confining : {"\nDynamicUser=", "\nProtectSystem=strict",
                                "\nProtectHome=", "WEFT_BACKUP_DIR=/var/lib/weft"})
    EXPECT_THAT(unit, testing::Not(testing::HasSubstr(confining)));
}

}  // namespace
}  // namespace weft::test
