// The two programs, as a user or a script runs them.

#include <csignal>
#include <set>

#include <opencv2/imgcodecs.hpp>

#include "tests/support/process.h"

namespace weft::test {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::HasSubstr;

class Cli : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"dots", "wood"}) {
      for (int i = 0; i < 3; ++i)
        files_.Write(fmt::format("in/{}/{}.png", name, i), Pattern(name, 96, i));
    }
  }

  // Enough copies of one picture to keep an ingest busy for a moment.
  std::string ManyFiles(int count) {
    const std::string bytes = Encoded(Pattern("gravel", 256));
    for (int i = 0; i < count; ++i) files_.Write(fmt::format("many/{}.png", i), bytes);
    return files_ / "many";
  }

  TestServer server_;
  TempDir files_;
};

TEST_F(Cli, IngestsAFolderAndSearchesIt) {
  const Outcome first = server_.Weft({"--json", "ingest", "c", files_ / "in", "--prefix", "p/"});
  EXPECT_THAT(first.err, AllOf(HasSubstr("created collection 'c'"), HasSubstr("6 stored")));
  EXPECT_THAT(first.Lines(),
              testing::Contains(json{{"id", "p/wood/1.png"}, {"status", "stored"}, {"error", ""}}));
  EXPECT_THAT(server_.Weft({"ingest", "c", files_ / "in", "--prefix", "p/"}).err,
              HasSubstr("6 unchanged"));

  const auto answers = server_.Json({"search", "c", files_ / "in/wood", "-k", "3"});
  ASSERT_EQ(answers.size(), 3);
  EXPECT_EQ(answers[2]["query"], files_ / "in/wood/2.png");
  EXPECT_EQ(answers[2]["exact"], true);
  EXPECT_EQ(answers[2]["hits"][0],
            (json{{"id", "p/wood/2.png"}, {"label", "wood"}, {"divergence", 0.0}}));
  EXPECT_EQ(answers[2]["hits"][2]["label"], "wood");
  EXPECT_THAT(server_.Weft({"search", "c", "--id", "p/dots/0.png"}).out,
              HasSubstr("   1      0.0000  dots   p/dots/0.png"));
  EXPECT_EQ(server_.Json(
                {"compare", files_ / "in/dots/0.png", files_ / "in/dots/0.png"})[0]["divergence"],
            0);
}

TEST_F(Cli, UpdatesFiltersGetsDeletesAndDrops) {
  server_.Json(
      {"create", "c", "--signature", "le-gaussian", "--set", "sigma_t=3", "--keep-originals"});
  server_.Json({"ingest", "c", files_ / "in", "--meta", "year=2019"});
  server_.Json({"update", "c", "dots/0.png", "--label", "a, b", "--meta", "year=2021"});
  EXPECT_EQ(server_.Json({"list", "c", "--where", "year>=2020"}).at(0)["label"], "a, b");
  EXPECT_EQ(server_.Json({"list", "c", "--where", "label=a, b", "--where", "label=wood"}).size(),
            4);
  server_.Json(
      {"get", "c", "dots/0.png", "--original", files_ / "o", "--thumbnail", files_ / "t.jpg"});
  EXPECT_EQ(ReadBytes(files_ / "o"), ReadBytes(files_ / "in/dots/0.png"));
  EXPECT_EQ(cv::imread(files_ / "t.jpg").size(), cv::Size(96, 96));
  server_.Json({"delete", "c", "wood/0.png", "wood/1.png"});
  const json described = server_.Json({"describe", "c"}).at(0);
  EXPECT_EQ(described["labels"], (json{{"a, b", 1}, {"dots", 2}, {"wood", 1}}));
  EXPECT_EQ(described["parameters"]["sigma_t"], "3");
  EXPECT_EQ(server_.Weft({"drop", "c"}).exit_code, 2);
  EXPECT_EQ(server_.Json({"collections"}).size(), 1);
  server_.Json({"drop", "c", "--yes"});
  EXPECT_EQ(server_.Json({"collections"}).size(), 0);
}

TEST_F(Cli, SortsUnlabelledImagesIntoGroupsThatCanBeNamedAndClassifiedBy) {
  server_.Json({"ingest", "c", files_ / "in", "--label", ""});
  server_.Json({"update", "c", "wood/0.png", "--label", "oak"});
  server_.Json({"cluster", "c", "-k", "2", "--label"});
  const std::string group = server_.Json({"get", "c", "dots/0.png"}).at(0)["label"];
  EXPECT_EQ(server_.Json({"update", "c", "--where", "label=" + group, "--label", "dotted"}).size(),
            3);
  EXPECT_EQ(server_.Json({"describe", "c"}).at(0)["labels"],
            (json{{"dotted", 3}, {"oak", 1}, {group == "group-0" ? "group-1" : "group-0", 2}}));
  const std::string fresh = files_.Write("fresh.png", Pattern("dots", 96, 9));
  EXPECT_EQ(server_.Json({"classify", "c", fresh}).at(0)["label"], "dotted");
  server_.Json({"ingest", "c", fresh});
  server_.Json({"cluster", "c", "-k", "1", "--label"});
  EXPECT_EQ(server_.Json({"get", "c", "fresh.png"}).at(0)["label"], "group2-0");
  EXPECT_EQ(server_.Weft({"update", "c", "--label", "all"}).exit_code, 2);
}

TEST_F(Cli, TextThatIsNotUtf8FailsAnIngestAndSaysSo) {
  const Outcome outcome = server_.Weft({"ingest", "c", files_ / "in", "--label", "ch\xEAne"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("not UTF-8"));
}

TEST_F(Cli, ExitsOneForAFailureAndTwoForWrongUsage) {
  files_.Write("in/wood/empty.png", "");
  EXPECT_EQ(server_.Weft({"ingest", "c", files_ / "in"}).exit_code, 1);
  EXPECT_EQ(server_.Json({"list", "c"}).size(), 6);
  const Outcome search = server_.Weft({"--json", "search", "c", files_ / "in/wood"});
  EXPECT_EQ(search.exit_code, 1);
  EXPECT_THAT(search.Lines().at(3)["error"], HasSubstr("empty.png: the file is empty"));
  for (const Arguments& failing :
       std::vector<Arguments>{{"search", "nothing", files_ / "in"},
                              {"search", "c", "--id", "dots/0.png", "-k", "0"},
                              {"create", "c"},
                              {"create", "d", "--set", "colour=1"},
                              {"get", "c", "dots/0.png", "--original", files_ / "o"}}) {
    EXPECT_EQ(server_.Weft(failing).exit_code, 1) << failing[0];
  }
  for (const Arguments& wrong : std::vector<Arguments>{{},
                                                       {"frobnicate"},
                                                       {"search", "c"},
                                                       {"list", "c", "--where", "year>3"},
                                                       {"create", "d", "--set", "x"},
                                                       {"search", "c", "--id", "x", "-k", "-1"}}) {
    EXPECT_EQ(server_.Weft(wrong).exit_code, 2) << testing::PrintToString(wrong);
  }
}

TEST_F(Cli, TwoFilesWithOneIdAreAnErrorThatNamesBothEvenWithReplace) {
  const Outcome outcome =
      server_.Weft({"ingest", "c", files_ / "in/dots", files_ / "in/wood", "--replace"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err,
              HasSubstr(files_ / "in/dots/1.png and " + files_ / "in/wood/1.png have the same id"));
  EXPECT_EQ(server_.Json({"list", "c"}).size(), 0);
}

TEST_F(Cli, HealthFailsOnceTheServerHasStoppedCleanly) {
  EXPECT_EQ(server_.Weft({"health"}).exit_code, 0);
  EXPECT_EQ(server_.Stop(SIGTERM).exit_code, 0);
  const Outcome outcome = server_.Weft({"--retry-for", "0.1", "health"});
  EXPECT_EQ(outcome.exit_code, 1);
  EXPECT_THAT(outcome.err, HasSubstr("is weftd running"));
}

TEST_F(Cli, HealthWaitsForAServerThatIsStarting) {
  server_.Stop(SIGTERM);
  Process health(server_.WeftCommand({"--retry-for", "3", "health"}));
  server_.Start();
  EXPECT_EQ(health.Wait().exit_code, 0);
}

TEST_F(Cli, ASecondServerCanTakeNeitherTheStoreNorThePort) {
  EXPECT_THAT(
      RunProgram({ProgramPath("weftd"), "--data", server_.data(), "--listen", "127.0.0.1:0"}).err,
      HasSubstr("another weftd"));
  EXPECT_THAT(
      RunProgram({ProgramPath("weftd"), "--data", files_ / "data", "--listen", server_.address()})
          .err,
      HasSubstr("cannot listen"));
}

TEST_F(Cli, WhatWasAcknowledgedSurvivesAKill) {
  Process ingest(
      server_.WeftCommand({"--json", "--retry-for", "0", "ingest", "c", ManyFiles(1000)}));
  WaitUntil([&] { return !ingest.OutSoFar().empty(); });
  server_.Stop(SIGKILL);
  const std::vector<json> acknowledged = ingest.Wait().Lines();
  server_.Start();
  std::set<std::string> stored;
  for (const json& item : server_.Json({"list", "c"})) stored.insert(item["id"]);
  for (const json& item : acknowledged) EXPECT_TRUE(stored.contains(item["id"])) << item;
}

TEST_F(Cli, AnIngestFinishesAcrossARestartAndReportsEachItemOnce) {
  Process ingest(
      server_.WeftCommand({"--json", "--retry-for", "60", "ingest", "c", ManyFiles(1000)}));
  WaitUntil([&] { return !ingest.OutSoFar().empty(); });
  server_.Stop(SIGKILL);
  server_.Start();
  const Outcome outcome = ingest.Wait();
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  EXPECT_EQ(outcome.Lines().size(), 1000);
  EXPECT_EQ(server_.Json({"list", "c"}).size(), 1000);
}

TEST_F(Cli, AServerThatHangsMeetsTheTimeout) {
  const std::string folder = ManyFiles(1000);
  Process ingest(server_.WeftCommand({"--json", "--timeout", "2", "ingest", "c", folder}));
  WaitUntil([&] { return !ingest.OutSoFar().empty(); });
  kill(server_.pid(), SIGSTOP);
  EXPECT_THAT(ingest.Wait().err, HasSubstr("no answer within the timeout"));
  EXPECT_THAT(server_.Weft({"--timeout", "0.2", "collections"}).err,
              HasSubstr("no answer within the timeout"));
}

}  // namespace
}  // namespace weft::test
