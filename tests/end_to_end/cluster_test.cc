// Replicas of the server over sharded PostgreSQL.

#include "tests/support/cluster.h"

#include <csignal>
#include <set>

#include "tests/support/http.h"
#include "tests/support/tiff.h"

namespace weft::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class Replicas : public testing::Test {
 protected:
  void SetUp() override {
    WEFT_SKIP_WITHOUT_TOOL("postgres");
    cluster_.emplace();
    for (auto& replica : replicas_) replica.emplace(Arguments{"--store", cluster_->url()});
  }

  Arguments OnBoth(Arguments arguments) const {
    arguments.insert(arguments.begin(), {ProgramPath("weft"), "--json", "--server",
                                         replicas_[0]->address() + "," + replicas_[1]->address()});
    return arguments;
  }
  std::vector<json> Json(const Arguments& arguments) const {
    const Outcome outcome = RunProgram(OnBoth(arguments));
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.Lines();
  }
  bool Logged(const std::string& words) const {
    return (replicas_[0]->Log() + replicas_[1]->Log()).contains(words);
  }

  std::string Samples(int each) const {
    for (const char* name : {"wood", "dots", "marble"}) {
      const cv::Mat large = Pattern(name, 640);
      for (int i = 0; i < each; ++i)
        folder_.Write(fmt::format("in/{}/{}.png", name, i),
                      large({i % 40 * 14, i / 40 * 14, 64, 64}));
    }
    return folder_ / "in";
  }

  TempDir folder_;
  std::optional<Cluster> cluster_;
  std::array<std::optional<TestServer>, 2> replicas_;
};

TEST_F(Replicas, AnswerEveryCommandAsTheEmbeddedStoreDoesAndKeepNothingOnDisk) {
  const TestServer embedded;
  const std::string samples = Samples(6), sample = samples + "/wood/1.png", name = "it's \"c\"; --";
  const std::string scene =
      folder_.Write("scene.tif", Tiff(Pattern("wood", 1024), {.pixel_size = 0.3}));
  for (const Arguments& command : std::vector<Arguments>{
           {"create", name, "--keep-originals"},
           {"ingest", name, sample, "--meta", "note='); DROP TABLE weft.collections; --"},
           {"ingest", name, samples},
           {"classify", name, sample, "--method", "svm"},
           {"evaluate", name, "--splits", "2"},
           {"rebuild", name, "thesis", "--signature", "le-gaussian"},
           {"ingest", name, scene, "--tile", "256"},
           {"update", name, "wood/2.png", "--label", "é", "--meta", "year=2019"},
           {"search", name, sample, "--rerank", "diffusion", "--negative", "dots/0.png"},
           {"search", name, "--id", "wood/1.png", "--where", "year>=2000"},
           {"list", name, "--bbox", "2,45,4,46"},
           {"list", name, "--where", "note='); DROP TABLE weft.collections; --"},
           {"duplicates", name},
           {"cluster", name, "-k", "3"},
           {"segment", sample, "--collection", name, "-o", folder_ / "map.png"},
           {"classify", name, scene, "--tile", "256", "-o", folder_ / "map.tif"},
           {"describe", name},
           {"delete", name, "scene.tif", "dots/1.png"},
           {"drop", "thesis", "--yes"},
           {"collections"}}) {
    std::vector<json> ours = Json(command), expected = embedded.Json(command);
    for (auto* lines : {&ours, &expected}) std::ranges::sort(*lines);
    EXPECT_EQ(ours, expected) << command[0];
  }
  EXPECT_THAT(replicas_[0]->Weft({"backup"}).err, HasSubstr("pg_basebackup"));
  Json({"search", name, samples});
  for (const auto& replica : replicas_) {
    EXPECT_GT(Metric(*replica, R"(weft_calls_total{code="OK",method="Search"})"), 0);
    EXPECT_THAT(FilesUnder(replica->data()), testing::IsEmpty());
  }
}

TEST_F(Replicas, SearchExactlyOrThroughTheGraphsAndACollectionMovesBothWays) {
  const TestServer embedded;
  const std::string samples = Samples(500), queries = folder_ / "queries";
  for (int seed = 1; seed <= 20; ++seed)
    folder_.Write(fmt::format("queries/{}.png", seed),
                  Pattern(seed % 2 == 0 ? "wood" : "gravel", 64, seed));
  embedded.Json({"ingest", "c", samples});
  for (int i = 0; i < 12; ++i)
    embedded.Json({"update", "c", fmt::format("dots/{}.png", 31 * i), "--meta", "rare=1"});
  embedded.Json({"export", "c", "-o", folder_ / "c.jsonl"});
  Json({"import", "c", folder_ / "c.jsonl"});
  WaitUntil([&] { return Logged("now use basis 1"); });

  for (const Arguments& more : std::vector<Arguments>{{},
                                                      {"--where", "rare=1"},
                                                      {"--where", "rare>=2"},
                                                      {"--where", "rare<=1.5"},
                                                      {"--group-by", "label"},
                                                      {"--max-divergence", "0.3"}}) {
    Arguments search{"search", "c", queries};
    search.insert(search.end(), more.begin(), more.end());
    const std::vector<json> expected = embedded.Json(search), quick = Json(search);
    search.emplace_back("--exact");
    EXPECT_EQ(Json(search), expected);
    int same = 0;
    for (std::size_t q = 0; q < expected.size(); ++q) {
      EXPECT_EQ(quick.at(q)["hits"].size(), expected[q]["hits"].size());
      same += quick[q]["hits"] == expected[q]["hits"] ? 1 : 0;
    }
    EXPECT_GE(same, 18) << testing::PrintToString(more);
    EXPECT_TRUE(!more.empty() || quick[0]["exact"] == false);
  }
  Json({"export", "c", "-o", folder_ / "back.jsonl"});
  embedded.Json({"import", "back", folder_ / "back.jsonl"});
  EXPECT_EQ(embedded.Json({"search", "back", queries}), embedded.Json({"search", "c", queries}));
}

TEST_F(Replicas, ABulkIngestOutlivesAKilledReplicaAndACrashedShardAndStoresEachItemOnce) {
  const std::string samples = Samples(1200);
  Process job(OnBoth({"--retry-for", "60", "ingest", "c", samples}));
  const auto wait_for = [&](int count) {
    WaitUntil([&] { return std::ranges::count(job.OutSoFar(), '\n') >= count; });
  };
  wait_for(300);
  // The one that has the stream.
  const int busy = Metric(*replicas_[0], R"(weft_calls_running{lane="stream"})") > 0 ? 0 : 1;
  replicas_[busy]->Stop(SIGKILL);
  const TestServer& left = *replicas_[1 - busy];
  wait_for(1300);
  cluster_->Crash(2);
  EXPECT_LT(std::ranges::count(job.OutSoFar(), '\n'), 3600);
  for (const Arguments& command : std::vector<Arguments>{
           {"search", "c", samples + "/dots/0.png"}, {"list", "c"}, {"describe", "c"}}) {
    Arguments once{"--retry-for", "0"};
    once.insert(once.end(), command.begin(), command.end());
    EXPECT_THAT(left.Weft(once).err, HasSubstr("is unavailable")) << command[0];
  }
  EXPECT_EQ(Get(left, "/readyz").status, 503);
  EXPECT_EQ(Get(left, "/healthz").status, 200);
  cluster_->Restart(2);

  const Outcome outcome = job.Wait();
  EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
  std::multiset<std::string> acknowledged, stored;
  for (const json& line : outcome.Lines()) acknowledged.insert(line["id"]);
  for (const json& line : left.Json({"list", "c"})) stored.insert(line["id"]);
  EXPECT_EQ(stored.size(), 3600);
  EXPECT_TRUE(stored == acknowledged);
  WaitUntil([&] { return Logged("now use basis 1"); });
  EXPECT_EQ(left.Json({"search", "c", "--id", "dots/0.png", "-k", "4000"}).at(0)["hits"].size(),
            3600);

  cluster_->Crash(0);
  cluster_->Restart(0);
  EXPECT_EQ(left.Json({"describe", "c"}).at(0)["items"], 3600);
}

TEST(SetUp, IsNeededOnceRefusesOtherShardsAndNeverShowsAPassword) {
  WEFT_SKIP_WITHOUT_TOOL("postgres");
  const Cluster alone(0);
  const auto weftd = [](Arguments flags) {
    flags.insert(flags.begin(), {"timeout", "20", ProgramPath("weftd"), "--listen", "127.0.0.1:0",
                                 "--http", "off"});
    return RunProgram(flags);
  };
  EXPECT_EQ(weftd({"--store", alone.url(), "--set-up"}).exit_code, 0);
  EXPECT_THAT(
      weftd({"--store", alone.url(), "--set-up", "--shard", alone.url(), "--shard", alone.url()})
          .err,
      HasSubstr("other shards"));
  EXPECT_THAT(weftd({"--store", alone.url() + "?dbname=template1"}).err, HasSubstr("--set-up"));
  for (const char* url :
       {"postgresql://weft:hunter2@[oops", "postgresql://weft:hunter2/x@127.0.0.1/weft",
        "postgresql://weft:x@hunter2@127.0.0.1/weft"}) {
    EXPECT_THAT(weftd({"--store", url}).err,
                testing::AllOf(HasSubstr("not a URL"), testing::Not(HasSubstr("hunter2"))));
  }
  const TempDir folder;
  const TestServer server({"--store", alone.url()});
  server.Json({"ingest", "c", folder.Write("a.png", Pattern("wood"))});
  server.Json({"drop", "c", "--yes"});
}

}  // namespace
}  // namespace weft::test
