// Tokens, TLS, health, metrics and logs.

#include <csignal>

#include "client/client.h"
#include "tests/support/http.h"
#include "tests/support/process.h"

namespace weft::test {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* kWriter = "writer-0123456789abcdef";
constexpr const char* kReader = "reader-0123456789abcdef";

class Access : public testing::Test {
 protected:
  // A certificate for loopback that is its own authority.
  std::pair<std::string, std::string> Identity(const std::string& name) const {
    const std::string certificate = folder_ / (name + ".crt"), key = folder_ / (name + ".key");
    RunProgram({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                "-nodes", "-subj", "/CN=" + name, "-addext", "subjectAltName=IP:127.0.0.1", "-out",
                certificate, "-keyout", key});
    return {certificate, key};
  }

  std::string Refusal(Arguments flags) const {
    flags.insert(flags.begin(),
                 {"timeout", "10", ProgramPath("weftd"), "--data", folder_ / "data"});
    const Outcome outcome = RunProgram(flags);
    EXPECT_EQ(outcome.exit_code, 1);
    return outcome.err;
  }

  TempDir folder_;
  std::string writer_ = folder_.Write(
      "writer", fmt::format("\xEF\xBB\xBF# Saved on Windows.\r\n\r\n {} \r\n", kWriter));
  std::string reader_ = folder_.Write("reader", kReader);
  Arguments tokens_{"--token-file", writer_, "--read-token-file", reader_, "--log-level", "debug"};
};

TEST_F(Access, ATokenReadsOrAlsoWritesAndIsNeverLogged) {
  const TestServer server(tokens_);
  const std::string image = folder_.Write("a.png", Pattern("wood")),
                    wrong = folder_.Write("wrong", "writer-0123456789abcdeF");
  EXPECT_EQ(server.Weft({"health"}).exit_code, 0);
  EXPECT_THAT(server.Weft({"collections"}).err, HasSubstr("needs a token"));
  EXPECT_THAT(server.Weft({"--token-file", wrong, "collections"}).err,
              HasSubstr("does not know that token"));
  server.Json({"--token-file", writer_, "ingest", "c", image});
  EXPECT_EQ(server.Json({"--token-file", reader_, "search", "c", image}).at(0)["hits"].size(), 1);
  for (Arguments command : std::vector<Arguments>{{"create", "d"},
                                                  {"delete", "c", "a.png"},
                                                  {"update", "c", "a.png", "--label", "x"},
                                                  {"drop", "c", "--yes"},
                                                  {"backup"},
                                                  {"restore"},
                                                  {"rebuild", "c", "d"}}) {
    command.insert(command.begin(), {"--token-file", reader_});
    EXPECT_THAT(server.Weft(command).err, HasSubstr("read-only")) << command[2];
  }
  const IngestJob job{
      .collection = "c", .count = 1, .load = [](std::size_t) { return v1::NewItem(); }};
  EXPECT_TRUE(absl::IsPermissionDenied(
      Client({.address = server.address(), .token = kReader}).Ingest(job)));
  EXPECT_THAT(Client({.address = server.address(), .token = "line\nend"}).ListCollections({}),
              IsInvalid("a token has only"));

  EXPECT_EQ(Get(server, "/healthz").status, 200);
  EXPECT_EQ(Get(server, "/readyz").status, 200);
  EXPECT_EQ(Get(server, "/metrics").status, 401);
  EXPECT_EQ(Get(server, "/metrics", {{"Authorization", fmt::format("bearer {}", kReader)}}).status,
            200);
  EXPECT_THAT(server.Log(),
              testing::AllOf(HasSubstr("UNAUTHENTICATED"), Not(HasSubstr("0123456789abcde"))));
}

// Each refusal comes before any socket is opened.
TEST_F(Access, BeyondLoopbackNeedsATokenAndTlsOrAnExplicitFlag) {
  for (const auto& [open, other] :
       {std::pair("--listen", "--http=off"), {"--http", "--listen=127.0.0.1:0"}}) {
    EXPECT_THAT(Refusal({open, "0.0.0.0:0", other}), HasSubstr("anyone could call it"));
    EXPECT_THAT(Refusal({open, "0.0.0.0:0", other, "--token-file", writer_}),
                HasSubstr("--allow-cleartext"));
  }
  EXPECT_THAT(Refusal({"--token-file", folder_.Write("short", "secret")}),
              testing::AllOf(HasSubstr("16 or more"), Not(HasSubstr("secret"))));
  EXPECT_THAT(Refusal({"--token-file", folder_.Write("empty", "\n")}), HasSubstr("no token"));
  EXPECT_FALSE(std::filesystem::exists(folder_ / "data"));
}

TEST_F(Access, TheClientSendsATokenInClearTextOnlyToLoopbackOrIfTold) {
  const TestServer server(tokens_);
  // Linux takes this to mean this machine, so it reaches the test's own server.
  const std::string unknown = "0.0.0.0" + server.address().substr(server.address().rfind(':'));
  Arguments command{"env",
                    "no_grpc_proxy=0.0.0.0",
                    ProgramPath("weft"),
                    "--server",
                    unknown,
                    "--token-file",
                    reader_,
                    "collections"};
  EXPECT_THAT(RunProgram(command).err, HasSubstr("clear text"));
  EXPECT_THAT(server.Log(), Not(HasSubstr("ListCollections")));
  command.emplace_back("--allow-cleartext");
  EXPECT_EQ(RunProgram(command).exit_code, 0);
}

TEST_F(Access, TheFirstStartCanWriteAPrivateRandomToken) {
  const std::string file = folder_ / "new/token";
  TestServer server({"--token-file", file, "--create-token"});
  const std::string token = ReadBytes(file);
  EXPECT_EQ(token.size(), 65);
  EXPECT_EQ(std::filesystem::status(file).permissions(), std::filesystem::perms(0600));
  server.Stop(SIGTERM);
  server.Start();
  EXPECT_EQ(ReadBytes(file), token);
  server.Json({"--token-file", file, "create", "c"});
}

TEST_F(Access, TlsChecksTheServerAndMutualTlsTheClientToo) {
  const auto [certificate, key] = Identity("server");
  const auto [own, own_key] = Identity("client");
  const auto [stranger, stranger_key] = Identity("stranger");
  const auto works = [](const TestServer& server, Arguments flags) {
    flags.insert(flags.end(), {"--retry-for", "0", "collections"});
    return server.Weft(flags).exit_code == 0;
  };
  const auto curl = [&, ca = certificate](const TestServer& server, Arguments flags) {
    flags.insert(flags.begin(),
                 {"curl", "--noproxy", "*", "--cacert", ca, server.url() + "/readyz"});
    return RunProgram(flags).out;
  };
  const TestServer plain({"--tls-cert", certificate, "--tls-key", key});
  EXPECT_TRUE(works(plain, {"--ca", certificate}));
  EXPECT_FALSE(works(plain, {}));
  EXPECT_FALSE(works(plain, {"--ca", stranger}));
  EXPECT_EQ(curl(plain, {}), "ready\n");

  const TestServer mutual({"--tls-cert", certificate, "--tls-key", key, "--tls-client-ca", own});
  EXPECT_TRUE(works(mutual, {"--ca", certificate, "--cert", own, "--key", own_key}));
  EXPECT_FALSE(works(mutual, {"--ca", certificate}));
  EXPECT_FALSE(works(mutual, {"--ca", certificate, "--cert", stranger, "--key", stranger_key}));
  EXPECT_EQ(curl(mutual, {"--cert", own, "--key", own_key}), "ready\n");
  EXPECT_EQ(curl(mutual, {}), "");
  EXPECT_THAT(Refusal({"--tls-cert", certificate, "--tls-key", own_key}),
              HasSubstr("client.key: cannot read it"));
}

TEST(Observing, MetricsCountCallsAndItemsAndLogsAreJsonWithRequestIds) {
  const TestServer server({"--log-format", "json"});
  const TempDir folder;
  const std::string name = "a\"b\nc";
  server.Json({"ingest", name, folder.Write("a.png", Pattern("wood"))});
  server.Weft({"search", name, "--id", "gone"});
  const std::string metrics = Get(server, "/metrics").body;
  for (const char* line : {R"(weft_calls_total{code="NOT_FOUND",method="Search"} 1)",
                           R"(weft_call_seconds_count{method="Ingest"} 1)",
                           R"(weft_ingested_items_total{status="stored"} 1)",
                           R"(weft_items{collection="a\"b\nc"} 1)", "weft_ready 1"}) {
    EXPECT_THAT(metrics, HasSubstr(line));
  }
  const nlohmann::json last = Outcome{.out = server.Log()}.Lines().back();
  EXPECT_EQ(last["method"], "Search");
  EXPECT_EQ(last["code"], "NOT_FOUND");
  EXPECT_THAT(last["message"].get<std::string>(), HasSubstr(name));
  EXPECT_EQ(last["request_id"].get<std::string>().size(), 16);
}

}  // namespace
}  // namespace weft::test
