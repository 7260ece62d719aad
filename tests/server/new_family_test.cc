// A family that Weft does not ship, and presets that change, through the real client and service.

#include <spdlog/spdlog.h>

#include "client/client.h"
#include "core/signature/multiscale.h"
#include "core/signature/registry.h"
#include "server/rpc/grpc_server.h"
#include "server/rpc/service.h"
#include "server/scene/folder_spool.h"
#include "server/store/postgres/store.h"
#include "server/store/rocks/store.h"
#include "tests/server/table_family.h"
#include "tests/support/cluster.h"

namespace weft::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

// The server runs in this process, so that it has the presets that a test adds.
class NewFamily : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    spdlog::set_level(spdlog::level::off);
    if (GetParam() == "PostgreSql") {
      WEFT_SKIP_WITHOUT_TOOL("postgres");
      cluster_.emplace();
    }
    for (const char* name : {"wood", "dots"}) {
      for (int seed = 0; seed < 3; ++seed)
        folder_.Write(fmt::format("in/{}/{}.png", name, seed), Pattern(name, 96, seed));
    }
    Start();
  }

  void Start() {
    server_.reset();
    service_.reset();
    store_ = nullptr;
    auto store =
        Must(cluster_ ? postgres::OpenStore(std::make_shared<postgres::Pool>(cluster_->url()))
                      : OpenRocksStore(folder_ / "store", {.backups = folder_ / "backups"}));
    store_ = store.get();
    service_.emplace(Must(AccessControl::Load({})), rpc::Limits{});
    Must(service_->Open(std::move(store), Must(FolderSpool::Open(folder_ / "spool", 1 << 24))));
    server_ = Must(GrpcServer::Start(*service_, "127.0.0.1:0"));
  }

  Outcome Weft(Arguments arguments) const {
    arguments.insert(arguments.begin(),
                     {ProgramPath("weft"), "--json", "--server", server_->address()});
    return RunProgram(arguments);
  }
  std::vector<json> Json(const Arguments& arguments) const {
    const Outcome outcome = Weft(arguments);
    EXPECT_EQ(outcome.exit_code, 0) << outcome.err;
    return outcome.Lines();
  }
  // As another build of Weft would have stored it.
  void EditRecipe(const std::string& name, const std::function<void(Recipe&)>& edit) {
    Must(
        store_->Update(Must(store_->Find(name)), [&](CollectionInfo& info) { edit(info.recipe); }));
  }

  TempDir folder_;
  std::optional<Cluster> cluster_;
  Store* store_ = nullptr;
  std::optional<rpc::Service> service_;
  std::unique_ptr<GrpcServer> server_;
};

TEST_P(NewFamily, ThatLoadsAFileAndHasAThousandDimensionsTakesOneLine) {
  PresetRegistry::Global().Add({"table", 1, MakeTableFamily});

  const Arguments create{"create", "c",     "--signature",
                         "table",  "--set", "table=" + folder_ / "t.txt"};
  EXPECT_THAT(Weft(create).err, HasSubstr("t.txt is missing"));
  folder_.Write("t.txt", "3");
  TableFamilyCounts& counts = table_family_counts;
  counts.loads = counts.rows_derived = 0;
  Json(create);
  Json({"ingest", "c", folder_ / "in"});
  EXPECT_EQ(counts.rows_derived, 6);
  EXPECT_THAT(Weft({"ingest", "c", folder_.Write("black.png", cv::Mat1b::zeros(64, 64))}).out,
              HasSubstr("no entry for black"));
  const std::string query = folder_.Write("query.png", Pattern("dots", 96, 7));
  for (const char* method : {"knn", "svm"})
    EXPECT_EQ(Json({"classify", "c", query, "--method", method}).at(0)["label"], "dots");
  Json({"compare", query, query, "--signature", "table", "--set", "table=" + folder_ / "t.txt",
        "--set", "page=1"});
  EXPECT_EQ(counts.loads, 1);

  // Once there are sketches, an exact search compares few of the items.
  Json({"ingest", "c", folder_.Write("scene.png", Pattern("marble", 256)), "--tile", "32",
        "--stride", "4"});
  const Arguments search{"search", "c", "--id", "scene.png#32x32+40+40", "--exact", "-k"};
  const auto hits = [&](const char* k) {
    Arguments command = search;
    command.emplace_back(k);
    return Json(command).at(0)["hits"];
  };
  json scanned = hits("4000");
  ASSERT_EQ(scanned.size(), 6 + (57 * 57));
  scanned.erase(scanned.begin() + 5, scanned.end());
  WaitUntil([&] {
    counts.divergences = 0;
    EXPECT_EQ(hits("5"), scanned);
    return counts.divergences < 300;
  });
}

TEST_P(NewFamily, WhoseFileIsMissingSaysSoUntilItIsBack) {
  PresetRegistry::Global().Add({"table", 1, MakeTableFamily});
  Json({"create", "c", "--signature", "table", "--set", "table=" + folder_.Write("t.txt", "3")});
  Json({"ingest", "c", folder_ / "in"});
  const auto hits = Json({"search", "c", folder_ / "in"});
  EditRecipe("c", [&](Recipe& recipe) { recipe.parameters["table"] = folder_ / "moved.txt"; });
  Start();
  EXPECT_THAT(Weft({"search", "c", folder_ / "in"}).err, HasSubstr("moved.txt is missing"));
  folder_.Write("moved.txt", "3");
  WaitUntil([&] { return Weft({"search", "c", folder_ / "in"}).exit_code == 0; });
  EXPECT_EQ(Json({"search", "c", folder_ / "in"}), hits);
}

TEST_P(NewFamily, OrANewVersionOrAnUnknownPresetStrandsNoCollection) {
  const std::string preset = "evolving-" + GetParam();
  const auto fill = [&](const char* name) {
    Json({"create", name, "--signature", preset});
    Json({"ingest", name, folder_ / "in"});
    return Json({"search", name, folder_ / "in"});
  };
  PresetRegistry::Global().Add({preset, 1, MakeMultiscaleGrey});
  const auto old_hits = fill("old");
  PresetRegistry::Global().Add({preset, 2, MakeMultiscale});
  const auto new_hits = fill("new");
  ASSERT_NE(old_hits, new_hits);
  fill("strange");
  EditRecipe("strange", [](Recipe& recipe) { recipe.preset = "of-the-future"; });
  Start();

  EXPECT_EQ(Json({"search", "old", folder_ / "in"}), old_hits);
  EXPECT_EQ(Json({"search", "new", folder_ / "in"}), new_hits);
  Json({"ingest", "old", folder_ / "in", "--prefix", "more/"});
  const std::vector<json> all = Json({"collections"});
  EXPECT_EQ(all.at(0)["version"], 2);
  EXPECT_EQ(all.at(1)["version"], 1);
  EXPECT_THAT(all.at(2)["problem"].get<std::string>(), HasSubstr("no preset 'of-the-future'"));
  EXPECT_EQ(all.at(2)["items"], 6);
  for (const char* command : {"search", "ingest", "classify"})
    EXPECT_THAT(Weft({command, "strange", folder_ / "in"}).err, HasSubstr("of-the-future"));
  EXPECT_EQ(Json({"list", "strange"}).size(), 6);
  EXPECT_EQ(Json({"export", "strange", "-o", folder_ / "strange.jsonl"}).at(0)["items"], 6);
  if (!cluster_) Json({"backup"});
  Json({"drop", "strange", "--yes"});
  if (!cluster_) {
    EXPECT_EQ(Json({"restore", "--collection", "strange"}).at(0)["items"], 6);
  }
}

WEFT_ON_BOTH_STORES(NewFamily);

}  // namespace
}  // namespace weft::test
