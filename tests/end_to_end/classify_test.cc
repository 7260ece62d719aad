#include <csignal>

#include "client/client.h"
#include "tests/support/process.h"

namespace weft::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;
using testing::Not;

class Classify : public testing::Test {
 protected:
  void SetUp() override {
    int seed = 0;
    for (const char* name : {"dots", "gravel", "wood"}) {
      for (int i = 0; i < 6; ++i)
        files_.Write(fmt::format("in/{}/{}.png", name, i), Pattern(name, 128, seed++));
    }
    server_.Json({"ingest", "c", files_ / "in"});
  }

  TestServer server_;
  TempDir files_;
  std::string query_ = files_.Write("query.png", Pattern("wood", 128, 99));
};

TEST_F(Classify, AModelSurvivesARestartAndFollowsTheLabels) {
  for (const char* method : {"knn", "svm"}) {
    const Arguments command{"--json", "classify", "c", query_, "--method", method};
    const Outcome first = server_.Weft(command);
    EXPECT_THAT(first.err, HasSubstr("trained"));
    const std::string label = first.Lines().at(0)["label"];
    EXPECT_THAT(label, testing::StartsWith("wood"));
    EXPECT_GT(first.Lines()[0]["confidence"], 0.8);
    EXPECT_EQ(first.Lines()[0]["neighbours"][0]["label"], label);

    server_.Json(
        {"ingest", "c", query_, "--prefix", method});  // Unlabelled, so it changes nothing.
    server_.Stop(SIGKILL);
    server_.Start();
    const Outcome second = server_.Weft(command);
    EXPECT_THAT(second.err, Not(HasSubstr("trained")));
    EXPECT_EQ(second.out, first.out);

    server_.Json({"ingest", "c", files_ / "in/wood", "--prefix", "wood/", "--label", label + "en"});
    EXPECT_EQ(server_.Weft(command).Lines().at(0)["label"], label + "en");
  }
}

TEST_F(Classify, ABatchFlagsAStrangerAndFailsABadQueryAlone) {
  v1::ClassifyRequest request;
  request.set_collection("c");
  for (const std::string& bytes :
       {ReadBytes(query_), std::string("junk"), Encoded(Pattern("weave", 128))}) {
    request.add_queries()->mutable_image()->set_data(bytes);
  }
  const auto response = Must(Client({.address = server_.address()}).Classify(request));
  EXPECT_FALSE(response.results(0).unknown());
  EXPECT_EQ(response.results(0).scores().size(), 3);
  EXPECT_THAT(ToStatus(response.results(1).error()), IsInvalid("not an image"));
  EXPECT_TRUE(response.results(2).unknown());
}

TEST_F(Classify, EvaluateReportsAndCanBeCancelled) {
  const json scores = server_.Json({"evaluate", "c", "--report", files_ / "report.html"}).at(0);
  EXPECT_EQ(scores["arr"], 1);
  EXPECT_EQ(scores["query_counts"], true);
  EXPECT_EQ(scores["classes"][1]["confusion"], (json{0, 30, 0}));
  EXPECT_THAT(ReadBytes(files_ / "report.html"), HasSubstr("<svg"));
  EXPECT_THAT(server_.Weft({"evaluate", "c", "--exclude-query"}).out,
              HasSubstr("left out of its own results"));

  v1::EvaluateRequest request;
  request.set_collection("c");
  request.set_splits(1000);
  request.mutable_classifier()->set_method(v1::ClassifierOptions::METHOD_SVM);
  const Client client({.address = server_.address()});
  EXPECT_TRUE(absl::IsCancelled(
      client.Evaluate(request, [](const v1::Progress&) { return false; }).status()));
}

TEST_F(Classify, TuneScoresEachCombinationAndStoresNothing) {
  const json tuning = server_
                          .Json({"tune", files_ / "in", "--signature", "le-mean", "--sweep",
                                 "sigma_g=0.8,1.6", "--sweep", "sigma_t=5.1,30"})
                          .at(0);
  ASSERT_EQ(tuning["candidates"].size(), 4);
  EXPECT_EQ(tuning["candidates"][0]["parameters"], (json{{"sigma_g", "1.6"}, {"sigma_t", "5.1"}}));
  EXPECT_THAT(tuning["candidates"][2]["error"]["message"], HasSubstr("too small"));
  EXPECT_LT(tuning["candidates"][tuning["best"].get<int>()]["held_out_anmrr"], 0.2);
  EXPECT_EQ(server_.Json({"collections"}).size(), 1);
}

json Evaluated(const TestServer& server, const std::string& preset, Arguments options) {
  server.Weft({"create", preset, "--signature", preset});
  server.Json({"ingest", preset, SharedPath("data/uc-merced")});
  options.insert(options.begin(), {"evaluate", preset, "--resample-rounds", "0"});
  const json scores = server.Json(options).at(0);
  fmt::print("{}: ANMRR {}, accuracy {}\n", preset, scores["anmrr"].dump(),
             scores.value("accuracy", json()).dump());
  return scores;
}

TEST(PublishedScores, TheThesisTableOnUcMercedIsReproduced) {
  WEFT_SKIP_WITHOUT_SHARED_DATA();
  const TestServer server;
  EXPECT_NEAR(Evaluated(server, "le-mean", {"--splits", "0"})["anmrr"], 0.752, 0.01);
  EXPECT_NEAR(Evaluated(server, "le-mixture", {"--splits", "0"})["anmrr"], 0.565, 0.015);
}

TEST(PublishedScores, TheSvmMeetsItsTargetsOnUcMerced) {
  WEFT_SKIP_WITHOUT_SHARED_DATA();
  const TestServer server;
  EXPECT_GE(Evaluated(server, "multiscale", {"--method", "svm"})["accuracy"]["mean"], 0.90);
  EXPECT_GE(Evaluated(server, "multiscale",
                      {"--method", "svm", "--train-fraction", "0.8"})["accuracy"]["mean"],
            0.94);
}

TEST(PublishedScores, OutexTrainedAtOneAngleIsClassifiedAtTheOthers) {
  WEFT_SKIP_WITHOUT_SHARED_DATA();
  const TestServer server;
  const TempDir folder;
  for (const Path& file : FilesUnder(SharedPath("data/outex-sample"))) {
    const Path side = file.stem().string().ends_with("_r00") ? "train" : "test";
    folder.Write(side / file.parent_path().filename() / file.filename(), ReadBytes(file));
  }
  server.Json({"ingest", "c", folder / "train"});
  const auto answers = server.Json({"classify", "c", folder / "test"});
  const auto right = std::ranges::count_if(answers, [](const json& answer) {
    return Path(answer["query"].get<std::string>()).parent_path().filename() ==
           answer["label"].get<std::string>();
  });
  Figure("outex/right", static_cast<double>(right));
  EXPECT_GE(right, 0.995 * 768);
}

}  // namespace
}  // namespace weft::test
