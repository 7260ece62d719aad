// What only the embedded store promises.

#include "server/store/rocks/store.h"

#include <rocksdb/db.h>

#include "server/collection/collections.h"
#include "server/store/rocks/db.h"
#include "tests/support/process.h"

namespace weft::test {
namespace {

TEST(RocksStore, CopiesOldPicturesOnlyToGiveBackTheSpaceOfReplacedOnes) {
  const TempDir folder;
  const auto db = Must(RocksDb::Open(folder.path(), {}));
  const auto write_every = [&](int step, int start, int end) {
    rocksdb::WriteBatch batch;
    for (int i = start; i < end; i += step) batch.Put(std::to_string(i), std::string(5000, 'p'));
    Must(db->Commit(batch));
    Must(FromRocks(db->instance()->raw().Flush({})));
  };
  const auto compact = [&] {
    db->Reclaim({});
    rocksdb::CompactRangeOptions options;
    options.bottommost_level_compaction = rocksdb::BottommostLevelCompaction::kForce;
    Must(FromRocks(db->instance()->raw().CompactRange(options, nullptr, nullptr)));
  };
  for (int start = 0; start < 800; start += 100) write_every(1, start, start + 100);
  const std::vector<Path> files = FilesUnder(folder.path());
  const Path oldest =
      *std::ranges::find(files, ".blob", [](const Path& file) { return file.extension(); });
  compact();
  EXPECT_TRUE(std::filesystem::exists(oldest));

  write_every(2, 0, 800);
  compact();  // This one finds the garbage.
  compact();
  EXPECT_FALSE(std::filesystem::exists(oldest));
}

TEST(RocksStore, GivesBackADroppedCollectionsSpaceEvenIfItStopsFirst) {
  const TempDir folder;
  const auto bytes = [&] {
    std::uintmax_t total = 0;
    for (std::error_code gone; const Path& file : FilesUnder(folder.path()))
      total += std::max<std::intmax_t>(0, std::filesystem::file_size(file, gone));
    return total;
  };
  auto store = Must(Collections::Load(Must(OpenRocksStore(folder.path()))));
  Must(store->Create(
      {.name = "c", .recipe = Must(SignatureFamily::Create({.preset = "le-gaussian"})).recipe()},
      {}));
  auto items = Must(store->Open("c"));
  std::vector<ItemWrite> writes(1000);
  for (int i = 0; i < 1000; ++i)
    writes[i] = {
        .record = {.item = {.id = std::to_string(i)}, .parameters = {0, 0, 0, 1, 0, 0, 1, 0, 1}},
        .original = std::string(5000, 'o')};
  Must(items->Write(writes).back());
  Must(store->Drop("c", {}));
  items.reset();
  store.reset();
  ASSERT_GT(bytes(), 5000000);
  store = Must(Collections::Load(Must(OpenRocksStore(folder.path()))));
  WaitUntil([&] { return bytes() < 500000; });
}

TEST(RocksStore, StartsAfterATornEntryOfItsManifestOnlyIfTheLogsStillHoldWhatItMoved) {
  const TempDir folder;
  auto db = Must(RocksDb::Open(folder.path(), {}));
  const auto put = [&](const char* key) {
    rocksdb::WriteBatch batch;
    batch.Put(key, "value");
    Must(db->Commit(batch));
  };
  put("flushed");
  const TempDir torn, rotten;
  for (const Path& file : FilesUnder(folder.path())) torn.Write(file.filename(), ReadBytes(file));
  Must(FromRocks(db->instance()->raw().Flush({})));
  put("logged");
  for (const Path& file : FilesUnder(folder.path())) {
    std::string bytes = ReadBytes(file);
    if (file.filename().string().starts_with("MANIFEST")) {
      // The flush's entry is the first that the earlier copy lacks.
      const std::size_t entry = ReadBytes(torn / file.filename()).size();
      std::fill(bytes.begin() + static_cast<std::ptrdiff_t>(entry) + 10, bytes.end(), '\0');
    }
    for (const TempDir* copy : {&torn, &rotten}) copy->Write(file.filename(), bytes);
  }
  db = Must(RocksDb::Open(torn.path(), {}));
  for (const char* key : {"flushed", "logged"}) EXPECT_EQ(Must(db->instance()->Get(key)), "value");
  EXPECT_THAT(RocksDb::Open(rotten.path(), {}), Fails(absl::StatusCode::kDataLoss, "damaged"));
}

TEST(RocksStore, RefusesANewerFormatWithoutTouchingIt) {
  const TempDir folder;
  Must(OpenRocksStore(folder.path()));
  rocksdb::DB* db = nullptr;
  ASSERT_TRUE(rocksdb::DB::Open({}, folder.path(), &db).ok());
  ASSERT_TRUE(std::unique_ptr<rocksdb::DB>(db)->Put({}, "format", "99").ok());
  const auto contents = [&] {
    std::map<Path, std::string> files;
    for (const Path& file : FilesUnder(folder.path())) files[file] = ReadBytes(file);
    return files;
  };
  const auto before = contents();
  EXPECT_THAT(OpenRocksStore(folder.path()).status(),
              Fails(absl::StatusCode::kFailedPrecondition, "format version 99"));
  EXPECT_TRUE(contents() == before);
}

}  // namespace
}  // namespace weft::test
