// What the first release stored, for every preset, opens whole and gives the same answers.
//
// tests/golden/format-1/every-preset.tar.xz was written by that release, from generated images. It
// has a collection for each preset as a store, a backup, exports and dumps of a cluster, and the
// answers that the release gave. Never remake it.

#include <absl/strings/str_replace.h>

#include "client/client.h"
#include "proto/json.h"
#include "tests/support/cluster.h"

namespace weft::test {
namespace {

using nlohmann::json;

class FirstRelease : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(RunProgram({"cmake", "-E", "chdir", folder_.path(), "cmake", "-E", "tar", "xf",
                          SourcePath("tests/golden/format-1/every-preset.tar.xz")})
                  .exit_code,
              0);
    for (const Path& file : FilesUnder(folder_ / "exports")) presets_.push_back(file.stem());
    ASSERT_EQ(presets_.size(), 20);
  }

  // The query is extracted afresh, and vector units round differently from one processor to the
  // next.
  static void ExpectSameHits(const json& hits, const json& expected) {
    ASSERT_EQ(hits.size(), expected.size());
    for (std::size_t i = 0; i < hits.size(); ++i) {
      EXPECT_EQ(hits[i]["id"], expected[i]["id"]);
      const double divergence = expected[i]["divergence"];
      EXPECT_NEAR(hits[i]["divergence"], divergence, 1e-3 * divergence);
    }
  }

  void ExpectAllAsItWas(const TestServer& server) const {
    const std::string query = folder_ / "query.jpg";
    for (const std::string& preset : presets_) {
      SCOPED_TRACE(preset);
      const json expected =
          json::parse(ReadBytes(folder_ / ("answers/" + preset + ".json")))["hits"];
      ExpectSameHits(server.Json({"search", preset, query}).at(0)["hits"], expected);
      EXPECT_EQ(server.Json({"import", preset, folder_ / ("exports/" + preset + ".jsonl")})
                    .at(0)["unchanged"],
                4);
      EXPECT_EQ(server.Json({"describe", preset}).at(0)["parameters"]["colour_profile"], "ignore");

      // A program may have kept a signature, whose recipe lacks the later keys.
      v1::SearchRequest request;
      request.set_collection(preset);
      Must(FromJson(ReadBytes(folder_ / ("answers/" + preset + ".signature.json")),
                    *request.mutable_query()->mutable_signature()));
      const v1::SearchResponse found = Must(Client({.address = server.address()}).Search(request));
      EXPECT_EQ(found.hits(0).id(), expected[0]["id"].get<std::string>());

      server.Json({"ingest", preset, query});
      EXPECT_EQ(server.Json({"search", preset, query}).at(0)["hits"][0]["id"], "query.jpg");
    }
  }

  TempDir folder_;
  std::vector<std::string> presets_;
};

TEST_F(FirstRelease, Store) { ExpectAllAsItWas(TestServer({}, folder_.path())); }

TEST_F(FirstRelease, Backup) {
  const TestServer server({"--backup-dir", folder_ / "backups"});
  server.Json({"restore"});
  ExpectAllAsItWas(server);
}

TEST_F(FirstRelease, Exports) {
  const TestServer server;
  for (const std::string& preset : presets_)
    server.Json({"import", preset, folder_ / ("exports/" + preset + ".jsonl")});
  ExpectAllAsItWas(server);
}

TEST_F(FirstRelease, Cluster) {
  WEFT_SKIP_WITHOUT_TOOL("postgres");
  const Cluster cluster;
  // A URL is postgresql://weft:PASSWORD@127.0.0.1:PORT/postgres.
  const auto part = [&](int node, char before, char after) {
    const std::string url = cluster.NodeUrl(node), head = url.substr(0, url.rfind(after));
    return head.substr(head.rfind(before) + 1);
  };
  cluster.Sql(0, "DROP SCHEMA weft CASCADE; DROP EXTENSION postgres_fdw CASCADE");
  for (const int node : {0, 1, 2}) {
    cluster.Sql(node, absl::StrReplaceAll(ReadBytes(folder_ / fmt::format("node-{}.sql", node)),
                                          {{"@PASSWORD@", part(0, ':', '@')},
                                           {"@PORT1@", part(1, ':', '/')},
                                           {"@PORT2@", part(2, ':', '/')}}));
  }
  ExpectAllAsItWas(TestServer({"--store", cluster.url()}));
  EXPECT_EQ(cluster.Sql(0, "SELECT version FROM weft.format"), "2\n");
  EXPECT_EQ(
      cluster.Sql(
          0,
          "SELECT count(*) FROM weft.collections WHERE position('colour_profile' IN record) > 0"),
      "20\n");
}

}  // namespace
}  // namespace weft::test
