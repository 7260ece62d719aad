// What server/store/store.h promises, for every store.

#include <random>
#include <thread>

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
  std::unique_ptr<Store> Open() const {
    return Must(cluster_ ? postgres::OpenStore(std::make_shared<postgres::Pool>(cluster_->url()))
                         : OpenRocksStore(folder_.path()));
  }

  void SetUp() override {
    if (GetParam() == "PostgreSql") {
      WEFT_SKIP_WITHOUT_TOOL("postgres");
      cluster_.emplace();
    }
    store_ = Open();
    items_ = Create("c");
  }

  std::shared_ptr<ItemStore> Create(const std::string& name) {
    return Must(
        store_->Create({.name = name,
                        .recipe = Must(SignatureFamily::Create({.preset = "le-gaussian"})).recipe(),
                        .keep_originals = true},
                       {}));
  }

  void Reopen() {
    items_.reset();
    store_.reset();
    store_ = Open();
    items_ = Must(store_->Open("c"));
  }

  absl::Status Write(const ItemWrite& write) { return items_->Write({write}).at(0); }
  Signature At(float mean) const {
    return Must(items_->family().space().FromParameters(Put("", mean).record.parameters));
  }
  std::uint64_t Revision() { return Must(items_->candidates().Snapshot()).revision(); }

  TempDir folder_;
  std::optional<Cluster> cluster_;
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

  const SearchResult all = Must(items_->candidates().Nearest(At(0), {.k = 99}));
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
  EXPECT_TRUE(absl::IsAlreadyExists(store_->Create(items_->info(), {}).status()));
  Must(store_->Drop("c", {}));
  EXPECT_TRUE(absl::IsNotFound(store_->Drop("c", {})));
  Create("c");
  EXPECT_TRUE(absl::IsNotFound(Write(Put("late", 1))));
  Reopen();
  EXPECT_EQ(Must(items_->Count()), 0);
  EXPECT_EQ(Must(items_->GetDerived("model")), "");
  EXPECT_EQ(Must(Must(store_->Open(Must(store_->Names()).at(1)))->Count()), 1);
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
  for (const absl::Status& status : items_->Write(writes)) Must(status);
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
    for (const ItemRecord& record : Must(items_->List("", 99, filter))) listed += record.item.id;
    const SearchResult result = Must(items_->candidates().Nearest(At(0), {.filter = filter}));
    for (const Neighbour& hit : result.hits) found += hit.entry.item->id;
    EXPECT_EQ(listed, expected);
    EXPECT_EQ(found, expected);
  }
}

TEST_P(StoreContract, ASceneGoesWithItsItemsAndPagesHoldWholeItems) {
  Must(items_->PutScene({.id = "s", .width = 9}));
  std::vector writes{Put("s#1", 1), Put("s#2", 2), Put("s#plain", 3)};
  for (int i = 0; i < 2; ++i)
    writes[i].record.item.placement = std::make_shared<Placement>(Placement{.scene = "s"});
  for (const absl::Status& status : items_->Write(writes)) Must(status);
  EXPECT_EQ(Must(items_->ListScenes("", 9)).at(0).width, 9);
  EXPECT_EQ(Must(items_->ListWhole("", {.items = 9, .bytes = 1})).size(), 1);
  EXPECT_EQ(Must(items_->ListWhole("s#1", {.items = 9, .bytes = 99999})).at(1).thumbnail,
            "small s#plain");
  EXPECT_EQ(Must(items_->RemoveScene("s", "")), 2);
  EXPECT_FALSE(Must(items_->GetScene("s")));
  EXPECT_THAT(Must(items_->CountLabels()), testing::ElementsAre(testing::Pair("x", 1)));
}

TEST_P(StoreContract, OnlyTheFirstSettlementCounts) {
  Must(items_->Settle({.value_range = "0,4095"}));
  Must(items_->Settle({.value_range = "0,1", .pixel_size = 2}));
  Reopen();
  EXPECT_EQ(items_->info().recipe.parameters.at("value_range"), "0,4095");
  EXPECT_EQ(items_->info().pixel_size, 2);
}

// Grows far enough for the first basis and then another, with searches and deletions all along.
TEST_P(StoreContract, ExactSearchesStayExactWhileTheBasisIsRefitted) {
  constexpr int kItems = 11000, kBatch = 250;
  for (int start = 0; start < kItems; start += kBatch) {
    std::vector<ItemWrite> writes(kBatch);
    for (int i = 0; i < kBatch; ++i)
      writes[i] = {
          .record = Put(std::to_string(start + i), 0.01F * static_cast<float>(start + i)).record};
    for (const absl::Status& status : items_->Write(writes)) Must(status);
    Must(DeleteItem(*items_, std::to_string(start + 1)));
    if (start == 1000) std::this_thread::sleep_for(std::chrono::seconds(1));
    for (const int first : {0, start / kBatch / 2 * kBatch, start}) {
      const SearchResult result = Must(items_->candidates().Nearest(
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
  EXPECT_EQ(Must(items_->candidates().Nearest(At(0), {.k = kItems})).hits.size(),
            Must(items_->Count()));
}

WEFT_ON_BOTH_STORES(StoreContract);

}  // namespace
}  // namespace weft::test
