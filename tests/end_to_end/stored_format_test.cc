// What the server makes of a data folder that it did not just write.

#include <csignal>
#include <fstream>

#include "tests/support/process.h"

namespace weft::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

std::map<Path, std::string> Contents(const Path& folder) {
  std::map<Path, std::string> contents;
  for (const Path& file : FilesUnder(folder)) contents[file] = ReadBytes(file);
  return contents;
}

// tests/golden/format-1 was written by the first release, from generated images. Never remake it.
TEST(StoredFormat, VersionOneOpensWhole) {
  TestServer server;
  server.Stop(SIGTERM);
  fs::remove_all(server.data() / "store");
  fs::copy(SourcePath("tests/golden/format-1/store"), server.data() / "store");
  server.Start();
  const TempDir folder;
  const Path exported = SourcePath("tests/golden/format-1/samples.jsonl");
  EXPECT_EQ(server.Json({"import", "samples", exported}).at(0),
            (nlohmann::json{{"stored", 0}, {"unchanged", 8}}));
  server.Json({"export", "samples", "-o", folder / "again.jsonl"});
  // A later format otherwise only adds to an export, so merging the old one into it changes
  // nothing.
  const auto now = Outcome{.out = ReadBytes(folder / "again.jsonl")}.Lines(),
             then = Outcome{.out = ReadBytes(exported)}.Lines();
  ASSERT_EQ(now.size(), then.size());
  for (std::size_t i = 0; i < now.size(); ++i) {
    nlohmann::json merged = now[i];
    merged.merge_patch(then[i]);
    if (i == 0) merged["start"]["format"] = 2;
    if (merged.contains("scene")) merged["scene"].erase("layout");  // Nothing reads it.
    EXPECT_EQ(merged, now[i]);
  }

  server.Json({"get", "samples", "wood/1.png", "--original", folder / "wood.png"});
  const nlohmann::json hit =
      server.Json({"search", "samples", folder / "wood.png"}).at(0)["hits"][0];
  EXPECT_EQ(hit["id"], "wood/1.png");
  EXPECT_LT(hit["divergence"], 1e-4);
  EXPECT_EQ(server.Json({"classify", "samples", folder / "wood.png"}).at(0)["label"], "wood");
}

TEST(StoredFormat, AnIngestOverItemsOfVersionOneChangesNoFieldAndNamesEachConflict) {
  TestServer server;
  const TempDir folder;
  server.Json({"import", "c", SourcePath("tests/golden/format-1/samples.jsonl")});
  server.Json({"get", "c", "wood/1.png", "--original", folder / "in/wood/1.png"});
  const nlohmann::json before = server.Json({"get", "c", "wood/1.png"}).at(0);
  const Outcome outcome =
      server.Weft({"ingest", "c", folder / "in", "--label", "oak", "--meta", "new=1"});
  EXPECT_THAT(outcome.err, HasSubstr("wood/1.png: label stays 'wood', and 'oak' was not applied"));
  EXPECT_THAT(outcome.err, HasSubstr("wood/1.png: new stays unset"));
  EXPECT_EQ(server.Json({"get", "c", "wood/1.png"}).at(0), before);
}

class DamagedStore : public testing::Test {
 protected:
  void SetUp() override {
    const TempDir folder;
    for (int i = 0; i < 20; ++i) folder.Write(fmt::format("{}.png", i), Pattern("wood", 96, i));
    server_.Json({"create", "c", "--keep-originals"});
    server_.Json({"ingest", "c", folder.path()});
    server_.Stop(SIGTERM);
    server_.Start();
    for (int i = 0; i < 20; ++i)
      server_.Json({"update", "c", fmt::format("{}.png", i), "--label", "new"});
  }

  Path FileWith(const std::string& part) const {
    const std::vector<Path> files = FilesUnder(server_.data());
    return *std::ranges::find_if(files, [&](const Path& file) {
      return file.filename().string().contains(part) && fs::file_size(file) > 0;
    });
  }

  void ExpectRefusal(const std::string& reason, bool salvageable = false) const {
    const auto before = Contents(server_.data());
    const Outcome outcome =
        RunProgram({"timeout", "10", ProgramPath("weftd"), "--data", server_.data(), "--listen",
                    "127.0.0.1:0", "--http", "off"});
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.err, HasSubstr(reason));
    // A salvage helps only where a log is damaged.
    EXPECT_EQ(outcome.err.contains("--salvage"), salvageable);
    EXPECT_TRUE(Contents(server_.data()) == before);
  }

  TestServer server_;
};

TEST_F(DamagedStore, OrOneInUseIsRefusedWithTheReasonAndLeftUntouched) {
  ExpectRefusal("another weftd may be using it");
  server_.Stop(SIGKILL);
  for (const char* kind : {".sst", ".blob", ".log", "MANIFEST", "CURRENT"}) {
    SCOPED_TRACE(kind);
    const Path file = FileWith(kind);
    const std::string whole = ReadBytes(file);
    std::string damaged = whole;
    damaged[damaged.size() / 2] ^= 0x15;
    std::ofstream(file) << damaged;
    ExpectRefusal("the store is damaged", file.extension() == ".log");
    fs::remove(file);
    // Nothing records that there was a newest log.
    if (file.extension() != ".log") ExpectRefusal("the store is damaged");
    std::ofstream(file) << whole;
  }
  server_.Start();
  EXPECT_EQ(server_.Json({"list", "c", "--where", "label=new"}).size(), 20);
}

}  // namespace
}  // namespace weft::test
