// What server/store/store.h promises, for every store, as the collections above it rely on it.

#include <numeric>
#include <random>
#include <thread>

#include "server/collection/collections.h"
#include "server/collection/items.h"
#include "server/store/postgres/store.h"
#include "server/store/rocks/store.h"
#include "tests/support/cluster.h"

namespace weft::test {
namespace {

using Kind = ItemWrite::Kind;

ItemWrite Put(const std::string& id, float mean, ItemVersion expected = kAbsent) {
  return {.record = {.item = {.id = id, .label = "x"},
                     .parameters = {mean, 0, 0, 1, 0, 0, 1, 0, 1},
                     .version = expected},
          .thumbnail = "small " + id,
          .original = std::string(5000, 'o')};
}

class StoreContract : public testing::TestWithParam<std::string> {
 protected:
  std::unique_ptr<Collections> Open() const {
    return Must(Collections::Load(
        Must(cluster_ ? postgres::OpenStore(std::make_shared<postgres::Pool>(cluster_->url()))
                      : OpenRocksStore(folder_.path()))));
  }

  void SetUp() override {
    if (GetParam() == "PostgreSql") {
      WEFT_SKIP_WITHOUT_TOOL("postgres");
      cluster_.emplace();
    }
    collections_ = Open();
    collection_ = Create("c");
  }

  std::shared_ptr<Collection> Create(const std::string& name) {
    Must(collections_->Create(
        {.name = name,
         .recipe = Must(SignatureFamily::Create({.preset = "le-gaussian"})).recipe(),
         .keep_originals = true}));
    return Must(collections_->Open(name));
  }

  void Reopen() {
    collection_.reset();
    collections_.reset();
    collections_ = Open();
    collection_ = Must(collections_->Open("c"));
  }

  absl::Status Write(const ItemWrite& write) { return collection_->Write({write}).at(0); }
  Signature At(float mean) const {
    return Must(collection_->space().FromParameters(Put("", mean).record.parameters));
  }
  // The collection keeps these alive.
  ItemStore& Records() { return const_cast<ItemStore&>(collection_->records()); }
  std::uint64_t Writes() {
    const Revision revision = Must(Records().ChangesSince({})).revision;
    return std::reduce(revision.begin(), revision.end());
  }

  TempDir folder_;
  std::optional<Cluster> cluster_;
  std::unique_ptr<Collections> collections_;
  std::shared_ptr<Collection> collection_;
};

TEST_P(StoreContract, APutNeedsTheStoredVersion) {
  Must(Write(Put("a", 1)));
  const ItemVersion first = Must(GetItem(*collection_, "a")).version;
  EXPECT_TRUE(absl::IsAborted(Write(Put("a", 2))));
  Must(DeleteItem(*collection_, "a"));
  Must(Write(Put("a", 3)));
  EXPECT_TRUE(absl::IsAborted(Write(Put("a", 4, first))));
  EXPECT_EQ(Must(GetItem(*collection_, "a")).parameters[0], 3);
}

TEST_P(StoreContract, ABadWriteFailsAloneInItsBatch) {
  ItemWrite broken = Put("b", 0);
  broken.record.parameters.pop_back();
  const auto statuses = collection_->Write({Put("a", 1), broken, Put("a", 2), Put("c", 3)});
  EXPECT_THAT(statuses,
              testing::ElementsAre(absl::OkStatus(), IsInvalid("values"),
                                   Fails(absl::StatusCode::kAborted, "twice"), absl::OkStatus()));
  EXPECT_EQ(Must(collection_->Count()), 2);
}

TEST_P(StoreContract, AgreesWithAMapOverRandomWritesAndRestarts) {
  std::mt19937 random(1);
  std::map<std::string, float> model;
  for (int step = 1; step <= 300; ++step) {
    const std::string id = "é/" + std::to_string(random() % 40);
    const auto stored = Must(collection_->Get(id));
    ASSERT_EQ(stored.has_value(), model.contains(id));
    if (stored && random() % 3 == 0) {
      Must(DeleteItem(*collection_, id));
      model.erase(id);
      EXPECT_EQ(Must(collection_->records().GetAttachment(id, Attachment::kOriginal)), "");
    } else {
      Must(
          Write(Put(id, model[id] = static_cast<float>(step), stored ? stored->version : kAbsent)));
    }
    if (step % 100 == 0) Reopen();
    ASSERT_EQ(Writes(), step);
  }
  std::map<std::string, float> listed, searched;
  for (auto page = Must(collection_->records().List("", 7, {})); !page.empty();
       page = Must(collection_->records().List(page.back().item.id, 7, {}))) {
    for (const ItemRecord& record : page)
      EXPECT_TRUE(listed.emplace(record.item.id, record.parameters[0]).second);
  }

  const SearchResult all = Must(collection_->Nearest(At(0), {.k = 99}));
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
          EXPECT_TRUE(UpdateItem(*collection_, "a", [&](Item& item) {
                        item.metadata[fmt::format("{}.{}", w, i)] = "1";
                      }).ok());
        }
      });
    }
  }
  EXPECT_EQ(Must(GetItem(*collection_, "a")).item.metadata.size(), 40);
  EXPECT_EQ(Must(collection_->records().GetAttachment("a", Attachment::kThumbnail)), "small a");
  EXPECT_EQ(Must(collection_->records().List("", 9, {{{.key = "3.9", .allowed = NumericRange{}}}}))
                .size(),
            1);
  EXPECT_EQ(Must(collection_->records().List("", 9, {{{.key = "4.0", .allowed = NumericRange{}}}}))
                .size(),
            0);
}

TEST_P(StoreContract, ADroppedCollectionLeavesNothingToItsSuccessorAndTakesNothingFromOthers) {
  Must(Create("other")->Write({Put("kept", 1)}).at(0));
  Must(Write(Put("a", 1)));
  Must(Records().PutExtra(Extra::kDerived, "model", "old"));
  EXPECT_EQ(Must(Records().GetExtra(Extra::kDerived, "model")), "old");
  EXPECT_TRUE(absl::IsAlreadyExists(collections_->Create(*collection_->info())));
  Must(collections_->Drop("c"));
  EXPECT_TRUE(absl::IsNotFound(collections_->Drop("c")));
  Create("c");
  EXPECT_TRUE(absl::IsNotFound(Write(Put("late", 1))));
  Reopen();
  EXPECT_EQ(Must(collection_->Count()), 0);
  EXPECT_EQ(Must(Records().GetExtra(Extra::kDerived, "model")), "");
  EXPECT_EQ(Must(Must(collections_->List()).at(1)->Count()), 1);
}

TEST_P(StoreContract, EveryReadOfADroppedCollectionFails) {
  Must(Write(Put("a", 1)));
  Must(collection_->Snapshot());
  Must(collections_->Drop("c"));
  Create("c");
  for (const absl::Status& status :
       {collection_->Get("a").status(), collection_->Count().status(),
        collection_->CountLabels().status(), collection_->Snapshot().status(),
        collection_->Nearest(At(0), {}).status(), collection_->ListScenes("", 9).status(),
        collection_->GetScene("s").status(), collection_->LockScene("s").status(),
        collection_->RemoveScene("s").status(), collection_->Calibrate({.pixel_size = 1}),
        Records().List("", 9, {}).status(), Records().ListWhole("", {9, 9}).status(),
        Records().GetAttachment("a", Attachment::kThumbnail).status(),
        Records().ChangesSince({}).status()})
    EXPECT_TRUE(absl::IsNotFound(status)) << status;
}

TEST_P(StoreContract, TellsExactlyWhichItemsChangedSinceARevision) {
  using testing::ElementsAre, testing::Optional;
  for (const char* id : {"a", "b", "c"}) Must(Write(Put(id, 1)));
  const Changes first = Must(Records().ChangesSince({}));
  EXPECT_FALSE(first.ids);
  Must(DeleteItem(*collection_, "b"));
  Must(Write(Put("d", 1)));
  Must(UpdateItem(*collection_, "d", [](Item& item) { item.label = "y"; }));
  Reopen();
  const Changes second = Must(Records().ChangesSince(first.revision));
  EXPECT_THAT(second.ids, Optional(ElementsAre("b", "d")));
  EXPECT_THAT(Must(Records().ChangesSince(second.revision)).ids, Optional(ElementsAre()));
  if (!cluster_) return;
  cluster_->Sql(0, "DELETE FROM weft.changes WHERE 'b' = ANY(ids)");
  EXPECT_FALSE(Must(Records().ChangesSince(first.revision)).ids);
}

// Only one server uses an embedded store.
using SharedStore = StoreContract;
INSTANTIATE_TEST_SUITE_P(Each, SharedStore, testing::Values("PostgreSql"));

TEST_P(SharedStore, AReplicaFollowsAnothersWritesByReadingOnlyThoseAndFreesWhatItDrops) {
  for (const char* id : {"a", "b"}) Must(Write(Put(id, 1)));
  const std::unique_ptr<Collections> replica = Open();
  const std::weak_ptr<Collection> there = Must(replica->Open("c"));
  const IndexSnapshot before = Must(there.lock()->Snapshot());
  Must(DeleteItem(*collection_, "b"));
  Must(Write(Put("c", 2)));
  const IndexSnapshot after = Must(there.lock()->Snapshot());
  EXPECT_EQ(after.Entries().back().item->id, "c");
  EXPECT_EQ(after.size(), 2);
  // The row of the item that did not change is the very one that it had.
  EXPECT_EQ(after.Entries().front().row, before.Entries().front().row);
  Must(collections_->Drop("c"));
  WaitUntil([&] { return there.expired(); });
}

TEST_P(StoreContract, FiltersMeanTheSameInListsAndSearches) {
  std::vector<ItemWrite> writes;
  for (const char* value : {"2019", "1e3", " 7 ", "inf", "nan", "", "north", "it's {\"a\",b}"}) {
    ItemWrite& write = writes.emplace_back(Put(std::to_string(writes.size()), 1));
    write.record.item.metadata = {{"v", value}};
    const double west = 175 + (1.5 * static_cast<double>(writes.size()));
    write.record.item.placement = std::make_shared<Placement>(Placement{
        .footprint = {{std::remainder(west, 360), 1}, {std::remainder(west + 1, 360), 2}}});
  }
  for (const absl::Status& status : collection_->Write(writes)) Must(status);
  using Texts = std::vector<std::string>;
  for (const auto& [filter, expected] : std::vector<std::pair<Filter, std::string>>{
           {{{{"v", NumericRange{}}}}, "0123"},
           {{{{"v", NumericRange{7, 1000}}}}, "12"},
           {{{{"v", Texts{"", "it's {\"a\",b}"}}, {"label", Texts{"x"}}}}, "57"},
           {{{{"v", Texts{}}}}, ""},
           {{{{"w", Texts{""}}}}, ""},
           {{.within = GeoBox{178.5, 0, -178.5, 1.5}}, "123"},
           {{.within = GeoBox{-180, 0, -179.6, 5}}, "2"},
           {{.within = GeoBox{-180, 3, 180, 5}}, ""}}) {
    std::string listed, found;
    for (const ItemRecord& record : Must(collection_->records().List("", 99, filter)))
      listed += record.item.id;
    const SearchResult result = Must(collection_->Nearest(At(0), {.filter = filter}));
    for (const Neighbour& hit : result.hits) found += hit.entry.item->id;
    EXPECT_EQ(listed, expected);
    EXPECT_EQ(found, expected);
  }
}

TEST_P(StoreContract, ASceneGoesWithItsItemsAndPagesHoldWholeItems) {
  Must(collection_->PutScene({.id = "s", .width = 9}));
  std::vector writes{Put("s#1", 1), Put("s#2", 2), Put("s#plain", 3)};
  for (int i = 0; i < 2; ++i)
    writes[i].record.item.placement = std::make_shared<Placement>(Placement{.scene = "s"});
  for (const absl::Status& status : collection_->Write(writes)) Must(status);
  EXPECT_EQ(Must(collection_->ListScenes("", 9)).at(0).width, 9);
  EXPECT_EQ(Must(collection_->records().ListWhole("", {.items = 9, .bytes = 1})).size(), 1);
  EXPECT_EQ(
      Must(collection_->records().ListWhole("s#1", {.items = 9, .bytes = 99999})).at(1).thumbnail,
      "small s#plain");
  EXPECT_EQ(Must(collection_->RemoveScene("s")), 2);
  EXPECT_FALSE(Must(collection_->GetScene("s")));
  EXPECT_THAT(Must(collection_->CountLabels()), testing::ElementsAre(testing::Pair("x", 1)));
}

TEST_P(StoreContract, OnlyTheFirstCalibrationCounts) {
  Must(collection_->Calibrate({.value_range = "0,4095"}));
  Must(collection_->Calibrate({.value_range = "0,1", .pixel_size = 2}));
  Reopen();
  EXPECT_EQ(collection_->info()->recipe.parameters.at("value_range"), "0,4095");
  EXPECT_EQ(collection_->info()->pixel_size, 2);
}

// Grows far enough for the first basis and then another, with searches and deletions all along.
TEST_P(StoreContract, ExactSearchesStayExactWhileTheBasisIsRefitted) {
  constexpr int kItems = 11000, kBatch = 250;
  for (int start = 0; start < kItems; start += kBatch) {
    std::vector<ItemWrite> writes(kBatch);
    for (int i = 0; i < kBatch; ++i)
      writes[i] = {
          .record = Put(std::to_string(start + i), 0.01F * static_cast<float>(start + i)).record};
    for (const absl::Status& status : collection_->Write(writes)) Must(status);
    Must(DeleteItem(*collection_, std::to_string(start + 1)));
    if (start == 1000) std::this_thread::sleep_for(std::chrono::seconds(1));
    for (const int first : {0, start / kBatch / 2 * kBatch, start}) {
      const SearchResult result = Must(collection_->Nearest(
          At(0.01F * (static_cast<float>(first) + 1.4F)), {.k = 3, .exact = true}));
      std::vector<int> found;
      found.reserve(result.hits.size());
      for (const Neighbour& hit : result.hits)
        found.push_back(std::stoi(hit.entry.item->id) - first);
      ASSERT_THAT(found, testing::ElementsAre(2, 0, 3));
    }
  }
  if (!cluster_) return;
  postgres::Pool pool(cluster_->url());
  WaitUntil(
      [&] { return Must(pool.Query("SELECT basis FROM weft.collections")).Integer(0, 0) == 2; });
  EXPECT_EQ(Must(collection_->Nearest(At(0), {.k = kItems})).hits.size(),
            Must(collection_->Count()));
}

WEFT_ON_BOTH_STORES(StoreContract);

}  // namespace
}  // namespace weft::test
