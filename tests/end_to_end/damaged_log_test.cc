// What a start makes of a write-ahead log that is torn or damaged.

#include <csignal>
#include <fstream>
#include <set>

#include "tests/support/process.h"

namespace weft::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;
using testing::HasSubstr;

class DamagedLog : public testing::Test {
 protected:
  static constexpr int kItems = 41;

  void SetUp() override {
    for (int i = 0; i < kItems; ++i)
      folder_.Write(fmt::format("in/{}.png", i), Pattern("wood", 96, i));
    server_.Json({"create", "c", "--keep-originals"});
    server_.Json({"ingest", "c", folder_ / "in"});
    const std::vector<Path> files = FilesUnder(server_.data());
    log_ = *std::ranges::find(files, ".log", [](const Path& file) { return file.extension(); });
  }

  void Overwrite(std::size_t offset, const std::string& bytes) const {
    std::fstream(log_).seekp(static_cast<std::streamoff>(offset)) << bytes;
  }
  void ExpectRefusal() {
    EXPECT_THAT([&] { server_.Start(); },
                testing::ThrowsMessage<std::runtime_error>(HasSubstr("--salvage")));
  }

  TempDir folder_;
  TestServer server_;
  Path log_;
};

TEST_F(DamagedLog, ThatEndsInATornWriteNeedsNoFlag) {
  const std::size_t acknowledged = fs::file_size(log_);
  server_.Json({"ingest", "c", folder_.Write("last.png", Pattern("gravel", 256))});
  server_.Stop(SIGKILL);
  Overwrite(acknowledged + 1000, std::string(4096, '\0'));
  server_.Start();
  EXPECT_EQ(server_.Json({"list", "c"}).size(), kItems);
  EXPECT_THAT(server_.Log(), HasSubstr("unfinished write"));
  server_.Json({"ingest", "c", folder_ / "last.png"});
  server_.Stop(SIGKILL);
  server_.Start();
  EXPECT_EQ(server_.Json({"list", "c"}).size(), kItems + 1);
}

TEST_F(DamagedLog, ThatHasNothingButATornWriteDoesNotTroubleTheStartAfterNext) {
  server_.Stop(SIGTERM);
  server_.Start();
  server_.Stop(SIGKILL);
  for (const Path& file : FilesUnder(server_.data())) {
    if (file.extension() == ".log") std::ofstream(file, std::ios::app) << "half of a write";
  }
  server_.Start();
  server_.Json({"delete", "c", "0.png"});
  server_.Stop(SIGKILL);
  server_.Start();
  EXPECT_EQ(server_.Json({"list", "c"}).size(), kItems - 1);
}

TEST_F(DamagedLog, IsRefusedIfItsLastWriteIsKnownToHaveBeenWhole) {
  const std::size_t size = fs::file_size(log_);
  WaitUntil([&] { return fs::file_size(log_) > size; });
  server_.Stop(SIGKILL);
  Overwrite(size - 10, "damage");
  ExpectRefusal();
}

TEST_F(DamagedLog, IsRefusedIfALengthMakesItLookCutShort) {
  const std::size_t size = fs::file_size(log_);
  for (const char* label : {"a", "b"}) server_.Json({"update", "c", "0.png", "--label", label});
  server_.Stop(SIGKILL);
  Overwrite(size + 5, "\x7F");
  ExpectRefusal();
}

// The damage is at the write that made the collection, and at places all through the items.
TEST_F(DamagedLog, IsSalvagedWithEveryIntactItemAndAnAccountOfTheOthers) {
  server_.Json({"update", "c", "40.png", "--label", "corrected"});
  server_.Stop(SIGKILL);
  const std::string whole = ReadBytes(log_);
  for (const std::size_t offset : {whole.find("c/c"), whole.find("g/0/i"), whole.size() / 2})
    Overwrite(offset + 30, "damage");
  const std::string damaged = ReadBytes(log_);
  ExpectRefusal();
  server_.Start({"--salvage"});

  std::set<std::string> kept;
  for (const json& item : server_.Json({"list", "c"})) kept.insert(item["id"]);
  Figure("items salvaged of 41", static_cast<double>(kept.size()));
  // Each of the two damaged blocks of 32 KiB touches at most this many items of 20 KB.
  EXPECT_GE(kept.size(), kItems - (2 * 3));
  EXPECT_EQ(server_.Json({"get", "c", "40.png"}).at(0)["label"], "corrected");
  for (int i = 0; i < kItems; ++i) {
    const std::string id = fmt::format("{}.png", i);
    const bool named = server_.Log().contains("item '" + id + "' of collection 'c'");
    const bool has_original =
        server_.Weft({"get", "c", id, "--original", folder_ / "out"}).exit_code == 0;
    EXPECT_NE(named, has_original) << id;
    EXPECT_TRUE(!has_original || ReadBytes(folder_ / "out") == ReadBytes(folder_ / ("in/" + id)));
  }
  const std::vector<Path> aside = FilesUnder(server_.data() / "store/set-aside");
  EXPECT_TRUE(ReadBytes(aside.at(0)) == damaged);
  EXPECT_THAT(ReadBytes(aside.at(1)), HasSubstr("lost a write to item"));

  server_.Stop(SIGKILL);
  server_.Start();
  server_.Json({"create", "other"});
  EXPECT_THAT(server_.Json({"list", "other"}), testing::IsEmpty());
  server_.Json({"ingest", "c", folder_ / "in"});
  EXPECT_EQ(server_.Json({"list", "c"}).size(), kItems);
}

TEST_F(DamagedLog, KeepsACorrectionWhoseImageIsLostUntilTheImageIsIngestedAgain) {
  const std::size_t size = fs::file_size(log_);
  const std::string image = folder_.Write("0.png", Pattern("dots"));
  server_.Json({"ingest", "c", image, "--replace"});
  server_.Json({"update", "c", "0.png", "--label", "corrected"});
  server_.Stop(SIGKILL);
  Overwrite(size + 100, "damage");
  server_.Start({"--salvage"});
  EXPECT_THAT(server_.Log(), HasSubstr("lost the thumbnail and the original of item '0.png'"));
  EXPECT_EQ(server_.Weft({"get", "c", "0.png", "--original", folder_ / "out"}).exit_code, 1);
  server_.Json({"ingest", "c", image});
  EXPECT_EQ(server_.Json({"get", "c", "0.png", "--original", folder_ / "out"}).at(0)["label"],
            "corrected");
  EXPECT_TRUE(ReadBytes(folder_ / "out") == ReadBytes(image));
}

}  // namespace
}  // namespace weft::test
