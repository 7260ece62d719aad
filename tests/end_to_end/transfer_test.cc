// Backups, exports and rebuilds.

#include <fstream>

#include <absl/strings/str_replace.h>

#include "tests/support/process.h"
#include "tests/support/tiff.h"
#include "tests/support/workload.h"

namespace weft::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class Transfer : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"wood", "dots"}) {
      for (int seed = 0; seed < 4; ++seed)
        folder_.Write(fmt::format("in/{}/é {}.png", name, seed), Pattern(name, 96, seed));
    }
    server_.Json({"create", "c", "--keep-originals", "--set", "ridge=2"});
    server_.Json({"ingest", "c", folder_ / "in", "--meta", "note=\"a\"\n<b>"});
    server_.Json({"ingest", "c", folder_ / "in/wood/é 0.png", "--region", "5,6,70,80"});
  }

  void AddScene() const {
    server_.Json({"ingest", "c",
                  folder_.Write("scene.tif", Tiff(Pattern("marble", 1100), {.pixel_size = 0.3})),
                  "--tile", "32"});
  }

  // All that a user can see of a collection.
  std::vector<json> Answers(const TestServer& server, const std::string& name) const {
    std::vector<json> answers =
        server.Json({"search", name, folder_ / "in", "-k", "30", "--rerank", "diffusion"});
    answers.emplace_back(server.Json({"list", name}));
    answers.emplace_back(server.Json({"describe", name}).at(0)).erase("name");
    server.Json({"get", name, "é 0.png", "--original", folder_ / "original", "--thumbnail",
                 folder_ / "thumbnail"});
    server.Json({"get", name, "scene.tif", "--thumbnail", folder_ / "overview"});
    for (const char* file : {"original", "thumbnail", "overview"})
      answers.emplace_back(std::hash<std::string>()(ReadBytes(folder_ / file)));
    return answers;
  }

  TempDir folder_;
  Arguments with_backups_{"--backup-dir", folder_ / "backups"};
  TestServer server_{with_backups_};
};

TEST_F(Transfer, ABackupUnderLoadRestoresToTheSameAnswers) {
  AddScene();
  const std::vector<json> expected = Answers(server_, "c");
  Workload load(3);
  load.Start(server_.address());
  for (int i = 0; i < 3; ++i) {
    const std::size_t before = load.acknowledged();
    WaitUntil([&] { return load.acknowledged() > before + 50; });
    EXPECT_EQ(server_.Json({"backup", "--keep", "2"}).at(0)["id"], i + 1);
  }
  load.Stop();
  load.Check(Client({.address = server_.address()}));
  server_.Json({"delete", "c", "scene.tif"});
  EXPECT_EQ(server_.Json({"backups"}).size(), 2);
  EXPECT_THAT(server_.Weft({"restore"}).err, HasSubstr("overwrites nothing"));
  EXPECT_THAT(server_.Weft({"restore", "1"}).err, HasSubstr("no such backup"));
  server_.Json({"restore", "2", "--collection", "c", "--as", "old"});
  EXPECT_TRUE(Answers(server_, "old") == expected);

  const TestServer fresh(with_backups_);
  fresh.Json({"restore"});
  EXPECT_TRUE(Answers(fresh, "c") == expected);
  // What was being written meanwhile is whole.
  EXPECT_FALSE(Workload::Read(Client({.address = fresh.address()}), "0").empty());
  EXPECT_THAT(TestServer().Weft({"backup"}).err, HasSubstr("--backup-dir"));
}

TEST_F(Transfer, ADamagedBackupIsRefusedAndRestoresNothing) {
  server_.Json({"backup"});
  for (const Path& file : FilesUnder(folder_ / "backups/private")) {
    if (file.extension() == ".log") std::fstream(file).seekp(5000) << "damage";
  }
  const TestServer fresh(with_backups_);
  EXPECT_THAT(fresh.Weft({"restore"}).err, HasSubstr("damaged"));
  EXPECT_THAT(fresh.Json({"collections"}), testing::IsEmpty());
}

TEST_F(Transfer, AnOlderBackupNeverStandsInForTheNewestUnlessItIsNamed) {
  server_.Json({"backup"});
  server_.Json({"backup"});
  folder_.Write("backups/meta/2", "damage");
  const TestServer fresh(with_backups_);
  EXPECT_THAT(fresh.Weft({"restore"}).err, HasSubstr("the newest backup, 2, is damaged"));
  EXPECT_EQ(fresh.Json({"restore", "1"}).at(0)["items"], 9);
}

TEST_F(Transfer, AnExportImportsToTheSameAnswersAndResumesAndOverwritesOnlyIfTold) {
  AddScene();
  const std::string file = folder_ / "c.jsonl";
  const int count = server_.Json({"export", "c", "-o", file}).at(0)["items"];
  const TestServer other;
  const std::string text = ReadBytes(file);
  EXPECT_THAT(
      other.Weft({"import", "d", folder_.Write("cut", text.substr(0, text.size() * 3 / 4))}).err,
      HasSubstr("not a whole line"));
  EXPECT_THAT(
      other.Weft({"import", "d", folder_.Write("cut", text.substr(0, text.rfind("{\"end")))}).err,
      HasSubstr("cut short"));
  const json resumed =
      other
          .Json(
              {"import", "d",
               folder_.Write("windows", "\xEF\xBB\xBF" +
                                            absl::StrReplaceAll(text, {{"\n", "\r\n"}}) + "\r\n")})
          .at(0);
  EXPECT_EQ(resumed, (json{{"stored", count - 1000}, {"unchanged", 1000}}));
  EXPECT_TRUE(Answers(other, "d") == Answers(server_, "c"));

  other.Json({"update", "d", "é 0.png", "--label", "mine"});
  EXPECT_THAT(other.Weft({"import", "d", file}).err, HasSubstr("--replace"));
  EXPECT_EQ(other.Json({"import", "d", file, "--replace"}).at(0)["stored"], 1);
  other.Json({"create", "unlike"});
  EXPECT_THAT(other.Weft({"import", "unlike", file}).err, HasSubstr("ridge"));
  EXPECT_THAT(
      other.Weft({"import", "e", folder_.Write("newer", R"({"start":{"format":99,"more":1}})")})
          .err,
      HasSubstr("format 99"));
  EXPECT_EQ(server_.Weft({"export", "gone", "-o", file}).exit_code, 1);
  EXPECT_TRUE(ReadBytes(file) == text);
}

TEST_F(Transfer, NumPyReadsTheSignatures) {
  server_.Json({"export", "c", "-o", folder_ / "c.npy"});
  const json rows =
      RunProgram({Python(), "-c", "import numpy, sys; print(numpy.load(sys.argv[1]).tolist())",
                  folder_ / "c.npy"})
          .Lines()
          .at(0);
  const std::vector<json> items = Outcome{.out = ReadBytes(folder_ / "c.items.jsonl")}.Lines();
  ASSERT_EQ(rows.size(), items.size());
  const json extracted =
      server_
          .Json({"extract", folder_ / ("in/" + items[2]["id"].get<std::string>()), "--set",
                 "ridge=2"})
          .at(0);
  EXPECT_EQ(rows[2].get<std::vector<float>>(), extracted["values"].get<std::vector<float>>());
}

TEST_F(Transfer, ARebuildIsWhatIngestingAgainWouldGive) {
  server_.Json({"rebuild", "c", "thesis", "--signature", "le-gaussian"});
  EXPECT_EQ(server_.Json({"list", "thesis"}), server_.Json({"list", "c"}));
  const json hit =
      server_.Json({"search", "thesis", folder_ / "in/wood/é 0.png", "--region", "5,6,70,80"})
          .at(0)["hits"][0];
  EXPECT_EQ(hit["id"], "é 0.png");
  EXPECT_EQ(hit["divergence"], 0);
  AddScene();
  EXPECT_THAT(server_.Weft({"rebuild", "c", "thesis", "--signature", "le-gaussian"}).err,
              HasSubstr("ingest the scene again"));
  server_.Json({"create", "bare"});
  EXPECT_THAT(server_.Weft({"rebuild", "bare", "other"}).err, HasSubstr("kept no originals"));
}

}  // namespace
}  // namespace weft::test
