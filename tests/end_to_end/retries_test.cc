// A call whose reply is lost is retried, and gives the answer of its first attempt.

#include <csignal>

#include "tests/support/cluster.h"
#include "tests/support/http.h"
#include "tests/support/sockets.h"

namespace weft::test {
namespace {

using testing::HasSubstr;

// Runs a command that must succeed although one of its replies is lost.
Outcome LosingAReply(const TestServer& server, Arguments command, int replies_to_pass = 0) {
  const ReplyLoser proxy(server.address(), replies_to_pass);
  command.insert(command.begin(), {ProgramPath("weft"), "--json", "--server", proxy.address()});
  const Outcome outcome = RunProgram(command);
  EXPECT_TRUE(proxy.lost_one()) << command[4];
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  return outcome;
}

using LostReplies = OnBothStores;

TEST_P(LostReplies, MakeNoCommandFail) {
  EXPECT_EQ(LosingAReply(*server_, {"create", "c"}).Lines().at(0)["signature"], "multiscale");
  const std::string image = folder_.Write("a.png", Pattern("wood", 128));
  server_->Json({"ingest", "c", image});
  LosingAReply(*server_, {"delete", "c", "a.png"});
  // Whichever of a scene's replies it is.
  for (int passed = 0; passed < 5; ++passed)
    EXPECT_EQ(LosingAReply(*server_, {"ingest", "c", image, "--tile", "64"}, passed).Lines().size(),
              4);
  EXPECT_THAT(LosingAReply(*server_, {"delete", "c", "a.png"}, 1).err, HasSubstr("its 4 items"));
  LosingAReply(*server_, {"drop", "c", "--yes"});
  EXPECT_THAT(server_->Json({"collections"}), testing::IsEmpty());
}

TEST_P(LostReplies, AreAnsweredAfterARestartAndNeverDoTheWorkTwice) {
  const auto drop = [&](const char* key) {
    return ResponseOf(httplib::Client(server_->url())
                          .Post("/v1/DropCollection", {{"Idempotency-Key", key}},
                                R"({"name": "c"})", "application/json"))
        .status;
  };
  server_->Json({"create", "c"});
  EXPECT_EQ(drop("first"), 200);
  server_->Stop(SIGKILL);
  server_->Start();
  EXPECT_EQ(drop("second"), 404);
  server_->Json({"create", "c"});
  EXPECT_EQ(drop("first"), 200);
  EXPECT_EQ(server_->Json({"collections"}).size(), 1);
}

WEFT_ON_BOTH_STORES(LostReplies);

TEST(LostReply, OfABackupOrARestoreMakesNoSecondOne) {
  const TempDir folder;
  const TestServer server({"--backup-dir", folder.path()});
  server.Json({"create", "c"});
  server.Json({"backup"});
  EXPECT_EQ(LosingAReply(server, {"backup", "--keep", "2"}).Lines().at(0)["id"], 2);
  EXPECT_EQ(server.Json({"backups"}).at(0)["id"], 1);
  EXPECT_EQ(
      LosingAReply(server, {"restore", "--collection", "c", "--as", "d"}).Lines().at(0)["name"],
      "d");
}

}  // namespace
}  // namespace weft::test
