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
  EXPECT_EQ(Outcome{.out = ReadBytes(folder / "again.jsonl")}.Lines(),
            Outcome{.out = ReadBytes(exported)}.Lines());

  server.Json({"get", "samples", "wood/1.png", "--original", folder / "wood.png"});
  const nlohmann::json hit =
      server.Json({"search", "samples", folder / "wood.png"}).at(0)["hits"][0];
  EXPECT_EQ(hit["id"], "wood/1.png");
  EXPECT_LT(hit["divergence"], 1e-4);
  EXPECT_EQ(server.Json({"classify", "samples", folder / "wood.png"}).at(0)["label"], "wood");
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
      return file.filename().string().find(part) != std::string::npos && fs::file_size(file) > 0;
    });
  }

  void ExpectRefusal(const std::string& reason) const {
    const auto before = Contents(server_.data());
    const Outcome outcome =
        RunProgram({"timeout", "10", ProgramPath("weftd"), "--data", server_.data(), "--listen",
                    "127.0.0.1:0", "--http", "off"});
    EXPECT_EQ(outcome.exit_code, 1);
    EXPECT_THAT(outcome.err, HasSubstr(reason));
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
    ExpectRefusal("the store is damaged");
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
