// What goes wrong with a cluster's databases, and the ways out.

#include <csignal>

#include <absl/strings/str_replace.h>

#include "tests/support/cluster.h"
#include "tests/support/http.h"
#include "tests/support/recovery.h"

namespace weft::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class ATroubledCluster : public testing::Test {
 protected:
  void SetUp() override {
    WEFT_SKIP_WITHOUT_TOOL("postgres");
    cluster_.emplace();
    server_.emplace(Arguments{"--store", cluster_->url()});
    for (int i = 0; i < 6; ++i) folder_.Write(fmt::format("in/{}.png", i), Pattern("wood", 96, i));
    server_->Json({"ingest", "old", folder_ / "in"});
  }

  std::string Dump() const { return RunProgram({Cluster::Tool("pg_dump"), cluster_->url()}).out; }
  void Restore(const std::string& dump) {
    server_->Stop(SIGTERM);
    cluster_->Sql(0, "DROP SCHEMA weft CASCADE; DROP EXTENSION postgres_fdw CASCADE;\n" + dump);
    server_->Start();
  }
  Outcome Weftd(Arguments flags) const {
    flags.insert(flags.begin(), {ProgramPath("weftd"), "--store", cluster_->url()});
    return RunProgram(flags);
  }
  // Runs `statement` on a shard, with @ standing for its part of a table.
  void OnShard(int node, const std::string& table, const std::string& statement) const {
    const std::string schema = cluster_->Sql(0, "SELECT shard_schema FROM weft.format");
    cluster_->Sql(node, absl::StrReplaceAll(
                            statement, {{"@", fmt::format("{}.{}_{}", schema, table, node - 1)}}));
  }

  TempDir folder_;
  std::optional<Cluster> cluster_;
  std::optional<TestServer> server_;
};

TEST_F(ATroubledCluster, KeepsAndTakesBackWhatARestoredCoordinatorDoesNotKnow) {
  const std::string last_night = Dump();
  server_->Json({"create", "today", "--signature", "le-gaussian"});
  server_->Json({"ingest", "today", folder_ / "in"});
  server_->Json({"ingest", "unlabelled", folder_ / "in"});
  const auto hits = server_->Json({"search", "today", folder_ / "in"});
  for (const int node : {1, 2}) OnShard(node, "items_3", "COMMENT ON TABLE @ IS NULL");
  Restore(last_night);
  // Making a collection must not reuse their tables, nor dropping one sweep them away.
  server_->Json({"create", "today"});
  server_->Json({"create", "brief"});
  server_->Json({"drop", "brief", "--yes"});
  WaitUntil([&] {
    return server_->Weft({"health"}).out.contains("'today', items_3; run weftd once with --adopt");
  });

  EXPECT_THAT(Weftd({"--adopt"}).err, HasSubstr("--adopt-like"));
  EXPECT_EQ(server_->Json({"search", "today-2", folder_ / "in"}), hits);
  EXPECT_THAT(Weftd({"--adopt", "--adopt-like", "old"}).err, HasSubstr("adopted-3"));
  EXPECT_EQ(server_->Json({"search", "adopted-3", folder_ / "in"}),
            server_->Json({"search", "old", folder_ / "in"}));
  AwaitRecovery(*server_, "today-2", "an adoption");
  server_->Json({"drop", "today-2", "--yes"});
  EXPECT_EQ(cluster_->Sql(1, "SELECT count(*) FROM pg_tables WHERE tablename ~ '^[a-z]+_(2|5)_'"),
            "0\n");
}

TEST_F(ATroubledCluster, MakesSketchesAgainThatTheShardsHaveLost) {
  server_->Json({"ingest", "c", folder_.Write("s.png", Pattern("gravel", 256)), "--tile", "32",
                 "--stride", "7"});
  WaitUntil([&] { return server_->Log().contains("now use basis 1"); });
  const Arguments search{"search", "c", folder_ / "in", "--exact"};
  const auto hits = server_->Json(search);
  OnShard(1, "sketches_2_v1", "DROP TABLE @");
  Restore(Dump());
  WaitUntil([&] { return server_->Log().contains("now use basis 2"); });
  EXPECT_EQ(server_->Json(search), hits);
}

TEST_F(ATroubledCluster, ListsAndDropsDamagedCollectionsBesideTheOthers) {
  for (const char* name : {"no table", "no record"}) server_->Json({"create", name});
  OnShard(2, "items_2", "DROP TABLE @");
  cluster_->Sql(0, R"(UPDATE weft.collections SET record = '\xffff' WHERE generation = 3)");
  const std::vector<json> all = server_->Json({"collections"});
  ASSERT_EQ(all.size(), 3);
  EXPECT_THAT(all[0]["problem"].get<std::string>(), HasSubstr("damaged"));
  EXPECT_THAT(all[1]["problem"].get<std::string>(), HasSubstr("a shard lacks"));
  EXPECT_EQ(all[2]["items"], 6);
  for (const char* name : {"no table", "no record"}) server_->Json({"drop", name, "--yes"});
  EXPECT_EQ(server_->Json({"collections"}).size(), 1);
}

TEST_F(ATroubledCluster, TakesItsShardsNewPasswordsFromAnotherSetUp) {
  const auto with_password = [&](int node, const char* password) {
    const std::string url = cluster_->NodeUrl(node);
    return fmt::format("postgresql://weft:{}{}", password, url.substr(url.find('@')));
  };
  for (const int node : {1, 2}) cluster_->Sql(node, "ALTER ROLE weft PASSWORD 'changed'");
  server_->Stop(SIGTERM);
  server_->Start();
  EXPECT_THAT(server_->Weft({"--retry-for", "0", "list", "old"}).err, HasSubstr("--set-up"));
  for (const char* password : {"mistyped", "changed"}) {
    EXPECT_EQ(Weftd({"--set-up", "--shard", with_password(1, password), "--shard",
                     with_password(2, password)})
                  .exit_code,
              password[0] == 'c' ? 0 : 1);
  }
  AwaitRecovery(*server_, "old", "a changed password");
}

TEST_F(ATroubledCluster, NamesALostShardAndGetsOverIt) {
  cluster_->Crash(1);
  const Outcome health = server_->Weft({"--retry-for", "0", "health"});
  EXPECT_EQ(health.exit_code, 1);
  EXPECT_THAT(health.err, HasSubstr("one of its shards is unavailable"));
  cluster_->Restart(1);
  AwaitRecovery(*server_, "old", "a lost shard");
}

TEST_F(ATroubledCluster, SaysWhileItsDatabaseRefusesWrites) {
  const auto set_read_only = [&](const char* value) {
    cluster_->Sql(
        0,
        fmt::format("ALTER SYSTEM SET default_transaction_read_only = {}; SELECT pg_reload_conf()",
                    value));
  };
  set_read_only("on");
  WaitUntil([&] {
    return server_->Weft({"--retry-for", "0", "update", "old", "0.png", "--label", "x"})
               .exit_code == 1;
  });
  EXPECT_EQ(server_->Json({"health"}).at(0)["troubles"][0]["cause"], "database_read_only");
  EXPECT_EQ(Metric(*server_, "weft_read_only"), 1);
  set_read_only("off");
  AwaitRecovery(*server_, "old", "a read-only database");
  WaitUntil([&] { return server_->Json({"health"}).at(0)["status"] == "serving"; });
}

}  // namespace
}  // namespace weft::test
