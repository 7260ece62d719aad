// A start reads the saved index, and is right whatever has happened to it.

#include <fstream>
#include <thread>

#include <fmt/format.h>

#include "core/random.h"
#include "server/collection/collections.h"
#include "server/collection/items.h"
#include "server/store/rocks/store.h"
#include "tests/support/process.h"

namespace weft::test {
namespace {

class SavedIndexTest : public testing::Test {
 protected:
  void SetUp() override {
    collections_ = Must(Collections::Load(Must(OpenRocksStore(folder_.path()))));
    Must(collections_->Create(
        {.name = "c", .recipe = Must(SignatureFamily::Create({.preset = "le-gaussian"})).recipe()},
        {}));
    collection_ = Must(collections_->Open("c"));
    Put(0, 4000);
    WaitUntil([&] {
      return std::filesystem::exists(folder_ / "index/0") && Files().size() == 1 &&
             Snapshot().unsketched() == 0;
    });
    // The file is named in the store just after it is written.
    std::this_thread::sleep_for(std::chrono::milliseconds(500));
  }

  void Put(int first, int end) {
    std::vector<ItemWrite> writes;
    for (int i = first; i < end; ++i) {
      const auto draw = [&] { return static_cast<float>(random_.Uniform()); };
      const Item item{
          .id = std::to_string(i),
          .label = "l",
          .metadata = {{"n", "1"}},
          .placement = std::make_shared<Placement>(Placement{.scene = "s", .box = {i, 2, 3, 4}})};
      writes.push_back({.record = {.item = item,
                                   .width = 3,
                                   .height = 4,
                                   .parameters = {draw(), draw(), 0, 1 + draw(), 0, 0, 1, 0, 1}}});
    }
    for (const absl::Status& status : collection_->Write(writes)) Must(status);
  }

  std::vector<Path> Files() const { return FilesUnder(folder_ / "index"); }
  IndexSnapshot Snapshot() const { return Must(collection_->Snapshot()); }

  std::vector<std::string> Answer() const {
    const Signature query = Must(
        collection_->family().space().FromParameters(Must(GetItem(*collection_, "7")).parameters));
    std::vector<std::string> answer;
    for (const std::size_t k : {10, 9999}) {
      const SearchResult result = Must(collection_->Nearest(query, {.k = k}));
      for (const auto& [entry, divergence] : result.hits)
        answer.push_back(fmt::format("{} {} {} {} {}", entry.item->id, entry.item->label,
                                     entry.item->metadata.size(),
                                     fmt::join(entry.item->placement->box, ","), divergence));
    }
    return answer;
  }

  void Reopen(const std::function<void()>& meanwhile = [] {}) {
    collection_.reset();
    collections_.reset();
    meanwhile();
    collections_ = Must(Collections::Load(Must(OpenRocksStore(folder_.path()))));
    collection_ = Must(collections_->Open("c"));
  }

  Random random_{1};
  TempDir folder_;
  std::unique_ptr<Collections> collections_;
  std::shared_ptr<Collection> collection_;
};

TEST_F(SavedIndexTest, IsReadAndThenCaughtUpWithLaterWrites) {
  for (int restart = 0; restart < 2; ++restart) {
    Put(4000 + (10 * restart), 4010 + (10 * restart));
    Must(DeleteItem(*collection_, std::to_string(restart)));
    Must(UpdateItem(*collection_, "7", [&](Item& item) { item.label += "!"; }));
    const auto before = Answer();
    const Revision revision = Must(collection_->records().ChangesSince({})).revision;
    Reopen();
    EXPECT_LE(Snapshot().unsketched(), 21);
    EXPECT_EQ(Must(collection_->records().ChangesSince({})).revision, revision);
    EXPECT_EQ(Answer(), before);
  }
  Must(collections_->Drop("c", {}));
  EXPECT_THAT(Files(), testing::IsEmpty());
}

TEST_F(SavedIndexTest, IsRebuiltFromTheItemsIfItIsDamagedCutShortOrMissing) {
  const auto before = Answer();
  const Path file = Files().at(0);
  const std::string whole = ReadBytes(file);
  for (std::size_t at = 100; at < whole.size(); at += whole.size() / 7) {
    std::string damaged = whole;
    damaged[at] ^= 0x40;
    Reopen([&] { std::ofstream(file) << damaged; });
    EXPECT_EQ(Answer(), before);
  }
  for (const std::size_t size : {whole.size() / 2, std::size_t{0}}) {
    Reopen([&] { std::ofstream(file) << whole.substr(0, size); });
    EXPECT_EQ(Answer(), before);
  }
  Reopen([&] { std::filesystem::remove_all(folder_ / "index"); });
  EXPECT_EQ(Answer(), before);
}

}  // namespace
}  // namespace weft::test
