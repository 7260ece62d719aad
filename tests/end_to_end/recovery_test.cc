// Faults of the machine, which the server names while they last and gets over by itself.

#include "tests/support/recovery.h"

#include <sys/resource.h>

#include <csignal>

#include "tests/support/http.h"
#include "tests/support/small_disk.h"
#include "tests/support/sockets.h"

namespace weft::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

// Sets the soft limit, and returns what it was.
rlim_t SetLimit(pid_t process, decltype(RLIMIT_NOFILE) which, rlim_t value) {
  rlimit limit{};
  prlimit(process, which, nullptr, &limit);
  const rlim_t before = std::exchange(limit.rlim_cur, value);
  if (prlimit(process, which, &limit, nullptr) != 0) throw std::runtime_error("prlimit failed");
  return before;
}

void ExpectReadOnly(const TestServer& server, const std::string& cause) {
  WaitUntil([&] { return server.Json({"health"}).at(0)["status"] == "read-only"; });
  EXPECT_EQ(server.Json({"health"}).at(0)["troubles"][0]["cause"], cause);
  EXPECT_EQ(Get(server, "/readyz").body, "ready\nread-only: " + cause + "\n");
  EXPECT_EQ(Metric(server, "weft_read_only"), 1);
  EXPECT_EQ(Metric(server, "weft_trouble{cause=\"" + cause + "\"}"), 1);
}

class AFullDisk : public testing::Test {
 protected:
  void SetUp() override {
    if (!disk_.mounted()) GTEST_SKIP() << "a small file system cannot be mounted here";
    server_.emplace(Arguments{}, disk_.path() / "data");
    // Together they are larger than the disk.
    for (int i = 0; i < 600; ++i)
      folder_.Write(fmt::format("in/{}.bmp", i), Pattern("dots", 160, i % 4));
    server_->Json({"ingest", "kept", folder_ / "in/0.bmp", folder_ / "in/1.bmp"});
    server_->Json({"create", "large", "--keep-originals"});
  }

  void FillByIngesting() const {
    EXPECT_THAT(server_->Weft({"--retry-for", "1", "ingest", "large", folder_ / "in"}).err,
                HasSubstr("disk is full"));
  }

  SmallDisk disk_{32};
  TempDir folder_;
  std::optional<TestServer> server_;
};

TEST_F(AFullDisk, ThatAnotherProgramFilledStillLetsTheServerStartAnswerAndRemove) {
  disk_.Fill();
  server_->Json({"--retry-for", "0", "delete", "kept", "0.bmp"});
  ExpectReadOnly(*server_, "disk_full");
  for (const int signal : {SIGKILL, SIGTERM}) {
    server_->Stop(signal);
    disk_.Fill();
    server_->Start();
    disk_.Fill();
    ExpectReadOnly(*server_, "disk_full");
    EXPECT_EQ(server_->Json({"search", "kept", folder_ / "in/1.bmp"}).at(0)["hits"].size(), 1);
  }
  server_->Json({"--retry-for", "0", "drop", "large", "--yes"});
  disk_.Empty();
  AwaitRecovery(*server_, "kept", "a full disk");
  EXPECT_EQ(server_->Json({"health"}).at(0), (json{{"status", "serving"}}));
}

TEST_F(AFullDisk, ThatAnIngestFilledIsFreedByADrop) {
  FillByIngesting();
  disk_.Fill();
  server_->Stop(SIGKILL);
  server_->Start();
  server_->Json({"drop", "large", "--yes"});
  AwaitRecovery(*server_, "kept", "a drop on a full disk");
}

TEST_F(AFullDisk, ThatAnIngestFilledIsFreedByDeletingItems) {
  FillByIngesting();
  disk_.Fill();
  const std::vector<json> items = server_->Json({"list", "large"});
  Arguments command{"delete", "large"};
  for (std::size_t i = 0; i < items.size(); i += 2) command.push_back(items[i]["id"]);
  server_->Json(command);
  AwaitRecovery(*server_, "kept", "deletions on a full disk");
  EXPECT_EQ(server_->Json({"list", "large"}).size(), items.size() / 2);
}

TEST(IoErrors, MakeTheStoreReadOnlyOnlyForAsLongAsTheyLast) {
  const TempDir folder;
  TestServer server;
  const std::string first = folder.Write("a.png", Pattern("wood"));
  server.Json({"ingest", "c", first});
  // No file may grow past its first byte, so every write fails with an error of the kernel's.
  const rlim_t usual = SetLimit(server.pid(), RLIMIT_FSIZE, 1);
  EXPECT_THAT(server.Weft({"--retry-for", "0", "update", "c", "a.png", "--label", "x"}).err,
              HasSubstr("File too large"));
  ExpectReadOnly(server, "io_error");
  EXPECT_EQ(server.Json({"search", "c", first}).at(0)["hits"][0]["label"], "");
  SetLimit(server.pid(), RLIMIT_FSIZE, usual);
  AwaitRecovery(server, "c", "I/O errors");
  server.Stop(SIGKILL);
  server.Start();
  EXPECT_EQ(server.Json({"list", "c", "--where", "label="}).size(), 2);
}

TEST(Descriptors, AreNotUsedUpByIdleConnections) {
  const TestServer server;
  server.Json({"create", "c"});
  SetLimit(server.pid(), RLIMIT_NOFILE, 700);
  // Those that never speak, and those that greet as HTTP/2 clients do and then wait.
  const std::string greeting("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0", 33);
  for (const auto& [address, words] : {std::pair<std::string, std::string>(server.address(), ""),
                                       {server.address(), greeting},
                                       {server.url(), ""}}) {
    std::vector<Socket> crowd;
    for (int i = 0; i < 800; ++i) crowd.emplace_back(Socket::To(address)).Send(words);
    server.Json({"--timeout", "10", "list", "c"});
    WaitUntil([&] { return Get(server, "/healthz").body == "alive\ntrouble: descriptors\n"; });
    crowd.clear();
    AwaitRecovery(server, "c", "idle connections");
    WaitUntil([&] { return Get(server, "/healthz").body == "alive\n"; });
  }
}

TEST(Descriptors, ThatRanOutAreGotOver) {
  const TestServer server;
  server.Json({"create", "c"});
  const rlim_t usual = SetLimit(server.pid(), RLIMIT_NOFILE, 4);
  EXPECT_EQ(server.Weft({"--retry-for", "0", "--timeout", "1", "list", "c"}).exit_code, 1);
  WaitUntil([&] { return server.Log().contains("file descriptors"); });
  SetLimit(server.pid(), RLIMIT_NOFILE, usual);
  AwaitRecovery(server, "c", "a lack of descriptors");
}

}  // namespace
}  // namespace weft::test
