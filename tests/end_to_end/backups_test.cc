// Backups whose files rot.

#include <csignal>
#include <fstream>

#include "tests/support/process.h"

namespace weft::test {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;

Path FileOfKind(const Path& folder, const Path& extension) {
  const std::vector<Path> files = FilesUnder(folder);
  return *std::ranges::find(files, extension, [](const Path& file) { return file.extension(); });
}

void Rot(const Path& file) {
  std::fstream(file).seekp(static_cast<std::streamoff>(fs::file_size(file) / 2)) << "damage";
}

class RottingBackups : public testing::Test {
 protected:
  void SetUp() override {
    for (int i = 0; i < 8; ++i) folder_.Write(fmt::format("in/{}.png", i), Pattern("wood", 96, i));
    server_.Json({"create", "c", "--keep-originals"});
    server_.Json({"ingest", "c", folder_ / "in"});
    // A stop moves the items from the log to files that backups share.
    server_.Stop(SIGTERM);
    server_.Start();
    server_.Json({"backup"});
  }

  int RestoredItems(const std::string& id) const {
    return TestServer(with_backups_).Json({"restore", id}).at(0)["items"];
  }

  TempDir folder_;
  Path shared_ = folder_ / "backups/shared_checksum";
  Arguments with_backups_{"--backup-dir", folder_ / "backups"};
  TestServer server_{with_backups_};
};

TEST_F(RottingBackups, AreFoundByVerifyAndMendedByTheNextBackup) {
  const std::vector<std::function<void(const Path&)>> mishaps{
      Rot, [](const Path& file) { fs::resize_file(file, 100); },
      [](const Path& file) { fs::remove(file); }};
  for (const auto& mishap : mishaps) {
    for (const char* kind : {".sst", ".blob"}) {
      const std::string older = server_.Json({"verify"}).back()["id"].dump();
      mishap(FileOfKind(shared_, kind));
      const Outcome verified = server_.Weft({"--json", "verify", older});
      EXPECT_EQ(verified.exit_code, 1);
      EXPECT_EQ(verified.Lines().at(0)["whole"], false);
      EXPECT_EQ(RestoredItems(server_.Json({"backup", "--keep", "2"}).at(0)["id"].dump()), 8);
      EXPECT_EQ(RestoredItems(older), 8);
    }
  }
}

TEST_F(RottingBackups, ThatCannotBeMendedFailTheNextBackupWhichDeletesNothing) {
  const std::string whole = ReadBytes(FileOfKind(shared_, ".blob"));
  Rot(FileOfKind(shared_, ".blob"));
  Rot(FileOfKind(server_.data(), ".blob"));
  EXPECT_THAT(server_.Weft({"backup", "--keep", "1"}).err, HasSubstr("none was deleted"));
  std::ofstream(FileOfKind(shared_, ".blob")) << whole;
  EXPECT_EQ(RestoredItems("1"), 8);
}

TEST_F(RottingBackups, NeverIncludeTheStoresOwnRottenLog) {
  for (int i = 0; i < 8; ++i) server_.Json({"delete", "c", fmt::format("{}.png", i)});
  Rot(FileOfKind(server_.data(), ".log"));
  EXPECT_EQ(RestoredItems(server_.Json({"backup"}).at(0)["id"].dump()), 0);
}

}  // namespace
}  // namespace weft::test
