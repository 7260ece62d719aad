// Retrieval on the public sets, scored here from the answers of `weft search`.

#include <csignal>
#include <set>

#include "client/client.h"
#include "tests/support/process.h"

namespace weft::test {
namespace {

struct Scores {
  // `relevant` says of each hit whether it is one of the `size` items to be found.
  void Add(const std::vector<bool>& relevant, int size) {
    const double ideal = (1 + size) / 2.0, penalty = 2.5 * size;
    double ranks = penalty * size, found = 0;
    for (int rank = 1; rank <= 2 * size; ++rank) {
      if (!relevant.at(rank - 1)) continue;
      ranks += rank - penalty;
      found += rank <= size ? 1 : 0;
    }
    ++queries;
    anmrr += ((((ranks / size) - ideal) / (penalty - ideal)) - anmrr) / queries;
    arr += ((100 * found / size) - arr) / queries;
  }

  double anmrr = 0, arr = 0, queries = 0;
};

class Retrieval : public testing::Test {
 protected:
  void SetUp() override { WEFT_SKIP_WITHOUT_SHARED_DATA(); }

  // Every class of the set has `size` images.
  void Ingest(const std::string& set, int size, const std::string& preset = "multiscale") {
    folder_ = SharedPath("data/" + set);
    name_ = set + "/" + preset;
    size_ = size;
    server_.Json({"create", name_, "--signature", preset});
    server_.Json({"ingest", name_, folder_});
  }

  std::vector<nlohmann::json> Search(const std::string& rerank) const {
    return server_.Json(
        {"search", name_, folder_, "-k", std::to_string(2 * size_), "--rerank", rerank});
  }

  // A query counts among its own results.
  Scores Score(const std::string& rerank = "none") const {
    Scores scores;
    for (const nlohmann::json& answer : Search(rerank)) {
      const std::string label = Path(answer["query"].get<std::string>()).parent_path().filename();
      std::vector<bool> relevant;
      for (const nlohmann::json& hit : answer["hits"])
        relevant.push_back(hit["label"].get_ref<const std::string&>() == label);
      scores.Add(relevant, size_);
    }
    Figure(fmt::format("{}/{}/anmrr", name_, rerank), scores.anmrr);
    Figure(fmt::format("{}/{}/arr", name_, rerank), scores.arr);
    return scores;
  }

  TestServer server_;
  std::string name_, folder_;
  int size_ = 0;
};

TEST_F(Retrieval, LeGaussianReproducesTheThesisOnUcMerced) {
  Ingest("uc-merced", 100, "le-gaussian");
  EXPECT_NEAR(Score().anmrr, 0.557, 0.005);
}

TEST_F(Retrieval, TheDefaultMeetsItsTargetsOnUcMerced) {
  Ingest("uc-merced", 100);
  EXPECT_LE(Score().anmrr, 0.43);
  EXPECT_LE(Score("diffusion").anmrr, 0.31);
}

TEST_F(Retrieval, TheDefaultAndTheColourVariantMeetTheirTargetsOnMaterials) {
  Ingest("vistex", 16);
  EXPECT_GE(Score().arr, 92);
  EXPECT_GE(Score("diffusion").arr, 98.5);
  Ingest("vistex", 16, "multiscale-colour");
  EXPECT_GE(Score().arr, 95);
  // These two are the reference signature's figures.
  Ingest("kth-tips", 81);
  EXPECT_GE(Score().arr, 44.2);
  EXPECT_GE(Score("diffusion").arr, 62.7);
  Ingest("outex-sample", 36);
  EXPECT_GE(Score().arr, 86.9);
  EXPECT_GE(Score("diffusion").arr, 97.2);
}

TEST_F(Retrieval, GivesTheSameAnswersAfterARestart) {
  Ingest("vistex", 16);
  const auto before = Search("diffusion");
  EXPECT_EQ(server_.Stop(SIGTERM).exit_code, 0);
  server_.Start();
  EXPECT_TRUE(Search("diffusion") == before);
}

TEST_F(Retrieval, OneRoundOfFeedbackOnTheTopTwentyCutsAnmrrByAFifth) {
  constexpr int kJudged = 20;
  Ingest("uc-merced", 100);
  const Client client({.address = server_.address()});
  Scores before, after;
  const std::vector<nlohmann::json> items = server_.Json({"list", name_});
  for (std::size_t i = 0; i < items.size(); i += 3) {
    v1::SearchRequest request;
    request.set_collection(name_);
    request.set_k((2 * size_) + kJudged);
    request.mutable_query()->set_id(items[i]["id"]);
    const std::string label = items[i]["label"];
    const v1::SearchResponse first = Must(client.Search(request));
    std::set<std::string> judged;
    for (const v1::Hit& hit : first.hits()) {
      if (judged.size() == kJudged) break;
      judged.insert(hit.id());
      (hit.label() == label ? request.add_positives() : request.add_negatives())->set_id(hit.id());
    }
    const auto score = [&](const v1::SearchResponse& response, Scores& scores) {
      std::vector<bool> relevant;
      for (const v1::Hit& hit : response.hits()) {
        if (!judged.contains(hit.id())) relevant.push_back(hit.label() == label);
      }
      scores.Add(relevant, size_ - request.positives_size());
    };
    score(first, before);
    score(Must(client.Search(request)), after);
  }
  Figure("feedback/before", before.anmrr);
  Figure("feedback/after", after.anmrr);
  EXPECT_LE(after.anmrr, 0.8 * before.anmrr);
}

TEST_F(Retrieval, LearntWeightsHelpOnHeldOutItemsAndMakeARecipe) {
  Ingest("kth-tips", 81);
  const nlohmann::json tuning = server_.Json({"tune", "--collection", name_}).at(0);
  const nlohmann::json &given = tuning["candidates"][0], &learnt = tuning["candidates"][1];
  Figure("learnt/before", given["held_out_anmrr"]);
  Figure("learnt/after", learnt["held_out_anmrr"]);
  EXPECT_LT(learnt["held_out_anmrr"], given["held_out_anmrr"].get<double>() - 0.005);
  const double before = Score().anmrr;
  name_ = "learnt";
  server_.Json(
      {"create", name_, "--set", "weights=" + learnt["parameters"]["weights"].get<std::string>()});
  server_.Json({"ingest", name_, folder_});
  EXPECT_LT(Score().anmrr, before - 0.015);
}

}  // namespace
}  // namespace weft::test
