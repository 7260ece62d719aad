// Re-ranking, feedback, batches and duplicates.

#include <opencv2/core.hpp>

#include "client/client.h"
#include "tests/support/process.h"

namespace weft::test {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<std::string> Column(const json& hits, const char* key) {
  std::vector<std::string> values;
  for (const json& hit : hits) values.push_back(hit[key]);
  return values;
}

class Ranking : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"wood", "marble", "dots", "weave"}) {
      for (int seed = 0; seed < 8; ++seed)
        folder_.Write(fmt::format("{}/{}.png", name, seed), Pattern(name, 64, seed));
    }
    server_.Json({"ingest", "c", folder_.path()});
  }

  json Hits(Arguments arguments) const {
    arguments.insert(arguments.begin(), {"search", "c"});
    return server_.Json(arguments).at(0)["hits"];
  }

  TempDir folder_;
  TestServer server_;
};

TEST_F(Ranking, DiffusionGivesTheScoresOfTheReference) {
  WEFT_SKIP_WITHOUT_SHARED_DATA();
  const std::vector<json> all = server_.Json({"search", "c", folder_.path(), "-k", "32"});
  std::vector<std::map<std::string, double>> table(all.size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const json& hit : all[i]["hits"]) table[i][hit["id"]] = hit["divergence"];
  }
  const json expected = RunProgram({Python(), SourcePath("tests/support/diffusion.py"),
                                    SharedPath("reference"), json(table).dump()})
                            .Lines()
                            .at(0);
  const json hits = Hits({"--id", "dots/0.png", "-k", "32", "--rerank", "diffusion"});
  ASSERT_EQ(hits.size(), 32);
  for (const json& hit : hits) {
    EXPECT_NEAR(hit["score"], expected[hit["id"].get<std::string>()], 1e-3);
    EXPECT_EQ(hit["divergence"], table[0][hit["id"]]);
  }
}

TEST_F(Ranking, DiffusionTreatsStoredAndNewImagesAlikeAndFollowsWritesAndFilters) {
  const Arguments by_file{folder_ / "wood/3.png", "--rerank", "diffusion"};
  json stored = Hits({"--id", "wood/3.png", "--rerank", "diffusion"});
  EXPECT_EQ(Hits(by_file), stored);
  EXPECT_FALSE(Hits({"--id", "wood/3.png"})[0].contains("score"));
  server_.Json({"delete", "c", "wood/3.png"});
  std::vector<std::string> rest = Column(stored, "id"), now = Column(Hits(by_file), "id");
  std::erase(rest, "wood/3.png");
  now.pop_back();
  EXPECT_EQ(now, rest);
  EXPECT_THAT(Column(Hits({"--id", "wood/1.png", "--rerank", "diffusion", "--where", "label=dots"}),
                     "label"),
              testing::AllOf(testing::SizeIs(8), testing::Each("dots")));
  EXPECT_EQ(Hits({"--id", "wood/1.png", "--rerank", "diffusion", "--where", "label=none"}),
            json::array());
  EXPECT_EQ(server_.Weft({"search", "c", "--id", "wood/1.png", "--rerank", "magic"}).exit_code, 2);
}

TEST_F(Ranking, FeedbackDrawsInWhatIsLikeThePositivesAndPushesOutWhatIsLikeTheNegatives) {
  const auto count = [&](const Arguments& feedback, const std::string& label) {
    Arguments arguments{"--id", "wood/0.png", "-k", "16"};
    arguments.insert(arguments.end(), feedback.begin(), feedback.end());
    return std::ranges::count(Column(Hits(arguments), "label"), label);
  };
  const std::vector<std::string> labels = Column(Hits({"--id", "wood/0.png", "-k", "32"}), "label");
  const std::string near =
      *std::ranges::find_if(labels, [](const auto& label) { return label != "wood"; });
  const std::string& far = labels.back();
  for (const char* rerank : {"none", "diffusion"}) {
    EXPECT_GT(count({"--positive", far + "/1.png", "--rerank", rerank}, far),
              count({"--rerank", rerank}, far));
    EXPECT_LT(count({"--negative-image", folder_ / near, "--rerank", rerank}, near),
              count({"--rerank", rerank}, near));
  }
  EXPECT_THAT(server_.Weft({"search", "c", "--id", "wood/0.png", "--negative", "gone"}).err,
              HasSubstr("no item 'gone'"));
}

TEST_F(Ranking, ABatchAnswersInOrderAndABadSearchFailsAlone) {
  const Client client({.address = server_.address()});
  v1::BatchSearchRequest batch;
  for (const char* id : {"dots/1.png", "gone", "wood/2.png"}) {
    v1::SearchRequest& request = *batch.add_requests();
    request.set_collection("c");
    request.mutable_query()->set_id(id);
  }
  const v1::BatchSearchResponse response = Must(client.BatchSearch(batch));
  EXPECT_EQ(response.results(0).response().hits(0).id(), "dots/1.png");
  EXPECT_TRUE(absl::IsNotFound(ToStatus(response.results(1).error())));
  EXPECT_EQ(response.results(2).response().DebugString(),
            Must(client.Search(batch.requests(2))).DebugString());
  while (batch.requests_size() <= 1024) batch.add_requests();
  EXPECT_THAT(client.BatchSearch(batch), IsInvalid("at most 1024"));
}

TEST_F(Ranking, DuplicatesGroupsCopiesAndTurnedCopiesHoweverMany) {
  const TempDir more;
  cv::Mat turned;
  cv::rotate(Pattern("wood", 64, 2), turned, cv::ROTATE_90_CLOCKWISE);
  more.Write("turned.png", turned);
  for (int i = 0; i < 50; ++i) more.Write(fmt::format("blank{}.png", i), cv::Mat1b(64, 64, 9));
  server_.Json({"ingest", "c", more.path()});
  const std::vector<json> groups = server_.Json({"duplicates", "c"});
  ASSERT_EQ(groups.size(), 2);
  EXPECT_EQ(groups[0]["items"].size(), 50);
  EXPECT_THAT(Column(groups[1]["items"], "id"), ElementsAre("turned.png", "wood/2.png"));
  EXPECT_EQ(server_.Json({"duplicates", "c", "--threshold", "1e9", "--where", "label=dots"})
                .at(0)["items"]
                .size(),
            8);
  EXPECT_THAT(server_.Weft({"duplicates", "c", "--threshold", "-1"}).err,
              HasSubstr("must be 0 or more"));
}

}  // namespace
}  // namespace weft::test
