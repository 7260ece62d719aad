// What server/store/store.h promises, for every store.

#include <random>
#include <thread>

#include <rocksdb/db.h>

#include "server/collection/items.h"
#include "server/store/rocks_store.h"
#include "tests/support/process.h"

namespace weft::test {
namespace {

using Opener = absl::StatusOr<std::unique_ptr<Store>> (*)(const Path&);
using Kind = ItemWrite::Kind;

ItemWrite Put(const std::string& id, float mean, ItemVersion expected = kAbsent) {
  return {.record = {.item = {.id = id, .label = "x"},
                     .parameters = {mean, 0, 0, 1, 0, 0, 1, 0, 1},
                     .version = expected},
          .thumbnail = "small " + id,
          .original = std::string(5000, 'o')};
}

class StoreContract : public testing::TestWithParam<Opener> {
 protected:
  void SetUp() override {
    store_ = Must(GetParam()(folder_.path()));
    items_ = Create("c");
  }

  std::shared_ptr<ItemStore> Create(const std::string& name) {
    return Must(
        store_->Create({.name = name,
                        .recipe = Must(SignatureFamily::Create({.preset = "le-gaussian"})).recipe(),
                        .keep_originals = true}));
  }

  void Reopen() {
    items_.reset();
    store_.reset();
    store_ = Must(GetParam()(folder_.path()));
    items_ = Must(store_->Open("c"));
  }

  absl::Status Write(const ItemWrite& write) { return items_->Write({write}).at(0); }
  std::uint64_t Revision() { return Must(items_->candidates().Snapshot()).revision(); }

  TempDir folder_;
  std::unique_ptr<Store> store_;
  std::shared_ptr<ItemStore> items_;
};

TEST_P(StoreContract, APutNeedsTheStoredVersion) {
  Must(Write(Put("a", 1)));
  const ItemVersion first = Must(GetItem(*items_, "a")).version;
  EXPECT_TRUE(absl::IsAborted(Write(Put("a", 2))));
  Must(DeleteItem(*items_, "a"));
  Must(Write(Put("a", 3)));
  EXPECT_TRUE(absl::IsAborted(Write(Put("a", 4, first))));
  EXPECT_EQ(Must(GetItem(*items_, "a")).parameters[0], 3);
}

TEST_P(StoreContract, ABadWriteFailsAloneInItsBatch) {
  ItemWrite broken = Put("b", 0);
  broken.record.parameters.pop_back();
  const auto statuses = items_->Write({Put("a", 1), broken, Put("a", 2), Put("c", 3)});
  EXPECT_THAT(statuses,
              testing::ElementsAre(absl::OkStatus(), IsInvalid("values"),
                                   Fails(absl::StatusCode::kAborted, "twice"), absl::OkStatus()));
  EXPECT_EQ(Must(items_->Count()), 2);
}

TEST_P(StoreContract, AgreesWithAMapOverRandomWritesAndRestarts) {
  std::mt19937 random(1);
  std::map<std::string, float> model;
  for (int step = 1; step <= 300; ++step) {
    const std::string id = "é/" + std::to_string(random() % 40);
    const auto stored = Must(items_->Get(id));
    ASSERT_EQ(stored.has_value(), model.contains(id));
    if (stored && random() % 3 == 0) {
      Must(DeleteItem(*items_, id));
      model.erase(id);
      EXPECT_EQ(Must(items_->GetAttachment(id, Attachment::kOriginal)), "");
    } else {
      Must(
          Write(Put(id, model[id] = static_cast<float>(step), stored ? stored->version : kAbsent)));
    }
    if (step % 100 == 0) Reopen();
    ASSERT_EQ(Revision(), step);
  }
  std::map<std::string, float> listed, searched;
  for (auto page = Must(items_->List("", 7, {})); !page.empty();
       page = Must(items_->List(page.back().item.id, 7, {}))) {
    for (const ItemRecord& record : page)
      EXPECT_TRUE(listed.emplace(record.item.id, record.parameters[0]).second);
  }
  const Signature origin =
      Must(items_->family().space().FromParameters(Put("", 0).record.parameters));
  const SearchResult all = Must(items_->candidates().Nearest(origin, {.k = 99}));
  for (const Neighbour& hit : all.hits) {
    searched[hit.entry.item->id] = static_cast<float>(std::sqrt(hit.divergence));
  }
  EXPECT_EQ(listed, model);
  EXPECT_EQ(searched, model);
}

TEST_P(StoreContract, ConcurrentUpdatesLoseNothingAndKeepTheAttachments) {
  Must(Write(Put("a", 1)));
  {
    std::vector<std::jthread> writers(4);
    for (int w = 0; w < 4; ++w) {
      writers[w] = std::jthread([this, w] {
        for (int i = 0; i < 10; ++i) {
          EXPECT_TRUE(UpdateItem(*items_, "a", [&](Item& item) {
                        item.metadata[fmt::format("{}.{}", w, i)] = "1";
                      }).ok());
        }
      });
    }
  }
  EXPECT_EQ(Must(GetItem(*items_, "a")).item.metadata.size(), 40);
  EXPECT_EQ(Must(items_->GetAttachment("a", Attachment::kThumbnail)), "small a");
  EXPECT_EQ(Must(items_->List("", 9, {{{.key = "3.9", .allowed = NumericRange{}}}})).size(), 1);
  EXPECT_EQ(Must(items_->List("", 9, {{{.key = "4.0", .allowed = NumericRange{}}}})).size(), 0);
}

TEST_P(StoreContract, ADroppedCollectionLeavesNothingToItsSuccessorAndTakesNothingFromOthers) {
  Must(Create("other")->Write({Put("kept", 1)}).at(0));
  Must(Write(Put("a", 1)));
  Must(items_->PutDerived("model", "old"));
  EXPECT_EQ(Must(items_->GetDerived("model")), "old");
  EXPECT_TRUE(absl::IsAlreadyExists(store_->Create(items_->info()).status()));
  Must(store_->Drop("c"));
  EXPECT_TRUE(absl::IsNotFound(store_->Drop("c")));
  Create("c");
  EXPECT_TRUE(absl::IsNotFound(Write(Put("late", 1))));
  Reopen();
  EXPECT_EQ(Must(items_->Count()), 0);
  EXPECT_EQ(Must(items_->GetDerived("model")), "");
  EXPECT_EQ(Must(Must(store_->List()).at(1)->Count()), 1);
}

INSTANTIATE_TEST_SUITE_P(RocksDb, StoreContract, testing::Values([](const Path& folder) {
                           return OpenRocksStore(folder);
                         }));

TEST(RocksStore, GivesBackADroppedCollectionsSpaceEvenIfItStopsFirst) {
  const TempDir folder;
  const auto bytes = [&] {
    std::uintmax_t total = 0;
    for (std::error_code gone; const Path& file : FilesUnder(folder.path()))
      total += std::max<std::intmax_t>(0, std::filesystem::file_size(file, gone));
    return total;
  };
  auto store = Must(OpenRocksStore(folder.path()));
  auto items = Must(store->Create(
      {.name = "c", .recipe = Must(SignatureFamily::Create({.preset = "le-gaussian"})).recipe()}));
  std::vector<ItemWrite> writes(1000);
  for (int i = 0; i < 1000; ++i) writes[i] = Put(std::to_string(i), 1);
  Must(items->Write(writes).back());
  Must(store->Drop("c"));
  items.reset();
  store.reset();
  ASSERT_GT(bytes(), 5000000);
  store = Must(OpenRocksStore(folder.path()));
  WaitUntil([&] { return bytes() < 500000; });
}

TEST(RocksStore, RefusesANewerFormatWithoutTouchingIt) {
  const TempDir folder;
  Must(OpenRocksStore(folder.path()));
  rocksdb::DB* db = nullptr;
  ASSERT_TRUE(rocksdb::DB::Open({}, folder.path(), &db).ok());
  ASSERT_TRUE(std::unique_ptr<rocksdb::DB>(db)->Put({}, "format", "2").ok());
  const auto contents = [&] {
    std::map<Path, std::string> files;
    for (const Path& file : FilesUnder(folder.path())) files[file] = ReadBytes(file);
    return files;
  };
  const auto before = contents();
  EXPECT_THAT(OpenRocksStore(folder.path()).status(),
              Fails(absl::StatusCode::kFailedPrecondition, "format version 2"));
  EXPECT_TRUE(contents() == before);
}

}  // namespace
}  // namespace weft::test
