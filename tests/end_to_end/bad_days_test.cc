// Ingests, corrections, deletions, backups, restores, kills and a full disk, in a seeded random
// order, beside a model in memory. WEFT_ROUNDS makes the run longer.

#include <csignal>
#include <fstream>
#include <thread>

#include "client/client.h"
#include "core/random.h"
#include "tests/support/process.h"
#include "tests/support/small_disk.h"

namespace weft::test {
namespace {

constexpr int kIds = 16, kPictures = 6;
constexpr std::array kKeys{"label", "site", "year"};

using Fields = std::map<std::string, std::string>;

struct ModelItem {
  // What was sent cannot be read back. It shows in what later ingests do.
  friend bool operator==(const ModelItem& a, const ModelItem& b) {
    return a.picture == b.picture && a.stored == b.stored;
  }

  std::string picture;
  Fields stored, last_sent;
};
using Model = std::map<std::string, ModelItem>;

// A call that may fail, and what the model is to be if it does not.
struct Step {
  std::function<absl::Status()> call;
  Model after;
};

class BadDays : public testing::Test {
 protected:
  void SetUp() override {
    if (!disk_.mounted()) GTEST_SKIP() << "a small file system cannot be mounted here";
    server_.emplace(Arguments{"--backup-dir", backups_.path()}, disk_.path() / "data");
    server_->Json({"create", "c", "--keep-originals"});
    for (int seed = 0; seed < kPictures; ++seed)
      pictures_.push_back(Encoded(Pattern("wood", 64, seed)));
  }

  Client Connect() const { return Client({.address = server_->address(), .retry_for = {}}); }
  std::string AnyId() { return std::to_string(random_.Below(kIds)); }
  std::string AnyKey() { return kKeys.at(random_.Below(kKeys.size())); }

  Model Read(const std::string& collection) const {
    const Client client = Connect();
    Model found;
    v1::ExportRequest request;
    request.set_collection(collection);
    do {
      const v1::ExportResponse page = Must(client.Export(request));
      for (const v1::ExportedItem& one : page.items()) {
        ModelItem& item = found[one.item().id()] = {
            .picture = one.original().data(),
            .stored = {one.item().metadata().begin(), one.item().metadata().end()}};
        if (!one.item().label().empty()) item.stored["label"] = one.item().label();
      }
      request.set_page_token(page.next_page_token());
    } while (!request.page_token().empty());
    // The index must agree with the records.
    v1::SearchRequest search;
    search.set_collection(collection);
    search.set_k(kIds);
    search.mutable_query()->mutable_image()->set_data(pictures_[0]);
    const v1::SearchResponse hits = Must(client.Search(search));
    EXPECT_EQ(hits.hits_size(), found.size());
    for (const v1::Hit& hit : hits.hits())
      EXPECT_EQ(hit.divergence() == 0, found.at(hit.id()).picture == pictures_[0]);
    return found;
  }

  // The user's own list changes a little between ingests.
  Step Ingest() {
    const std::string id = AnyId();
    ModelItem& listed = manifest_[id];
    if (listed.picture.empty() || random_.Below(4) == 0)
      listed.picture = pictures_[random_.Below(kPictures)];
    if (random_.Below(2) == 0) listed.stored[AnyKey()] = fmt::format("sent {}", ++values_);
    if (random_.Below(4) == 0) listed.stored.erase(AnyKey());
    Step step{.after = model_};
    ModelItem& item = step.after[id];
    item.picture = listed.picture;
    v1::IngestOneRequest request;
    request.set_collection("c");
    v1::NewItem& sent = *request.mutable_item();
    sent.set_id(id);
    sent.set_replace(true);
    sent.mutable_image()->set_data(listed.picture);
    for (const auto& [key, value] : listed.stored) {
      const auto of = [&](const Fields& fields) {
        return fields.contains(key) ? fields.at(key) : "";
      };
      if (of(item.stored) == of(item.last_sent)) item.stored[key] = value;
      item.last_sent[key] = value;
      (key == "label" ? *sent.mutable_label() : (*sent.mutable_metadata())[key]) = value;
    }
    step.call = [client = Connect(), request] { return client.IngestOne(request).status(); };
    return step;
  }

  Step Correct(const std::string& id) {
    const std::string key = AnyKey(),
                      value = random_.Below(3) == 0 ? "" : fmt::format("corrected {}", ++values_);
    Step step{.after = model_};
    step.after[id].stored[key] = value;
    if (value.empty()) step.after[id].stored.erase(key);
    v1::UpdateItemRequest request;
    request.set_collection("c");
    request.set_id(id);
    if (key == "label") request.set_label(value);
    if (key != "label" && value.empty()) request.add_remove_metadata(key);
    if (key != "label" && !value.empty()) (*request.mutable_set_metadata())[key] = value;
    step.call = [client = Connect(), request] { return client.UpdateItem(request).status(); };
    return step;
  }

  Step Delete(const std::string& id) {
    v1::DeleteItemRequest request;
    request.set_collection("c");
    request.set_id(id);
    Step step{.call = [client = Connect(), request] { return client.DeleteItem(request).status(); },
              .after = model_};
    step.after.erase(id);
    return step;
  }

  Step AnyWrite() {
    const std::string id = AnyId();
    const int choice = random_.Below(10);
    if (choice < 5 || !model_.contains(id)) return Ingest();
    return choice < 9 ? Correct(id) : Delete(id);
  }

  void Do(const Step& step) {
    Must(step.call());
    model_ = step.after;
    ++acknowledged_;
  }

  void Restart() {
    server_->LetGoOfPort();
    server_->Start();
  }

  // Runs `call`, and kills the server at some moment of it or just after.
  absl::Status KillDuring(const std::function<absl::Status()>& call) {
    absl::Status status;
    std::jthread caller([&] { status = call(); });
    std::this_thread::sleep_for(std::chrono::microseconds(random_.Below(8000)));
    server_->Stop(SIGKILL);
    caller.join();
    Restart();
    return status;
  }

  void KillDuringAWrite() {
    const Step step = AnyWrite();
    if (KillDuring(step.call).ok() || Read("c") != model_) {
      model_ = step.after;
    } else if (step.after == model_) {
      // It may have changed what was last sent, unseen, so that item is started afresh.
      for (const auto& [id, item] : step.after) {
        if (item.last_sent != model_[id].last_sent) Do(Delete(id));
      }
    }
  }

  void RestoreAndCompare(std::uint32_t id, const Model& expected) {
    v1::RestoreBackupRequest request;
    request.set_id(id);
    request.set_collection("c");
    request.set_new_name("copy");
    const auto restore = [&, client = Connect()] { return client.RestoreBackup(request).status(); };
    // One that is cut short must leave all of the collection or none.
    if (random_.Below(4) == 0) KillDuring(restore).IgnoreError();
    if (server_->Json({"collections"}).size() == 1) Must(Connect().RestoreBackup(request));
    EXPECT_TRUE(Read("copy") == expected) << "backup " << id;
    server_->Json({"drop", "copy", "--yes"});
    ++restored_;
  }

  void RotABackupAndMakeAnother() {
    // Those made before the rot are restored first, since it may be in a file of their own.
    for (const auto& [id, contents] : std::exchange(unspoilt_backups_, {}))
      RestoreAndCompare(id, contents);
    if (const std::vector<Path> files = FilesUnder(backups_.path()); !files.empty()) {
      const Path& file = files[random_.Below(static_cast<int>(files.size()))];
      std::fstream(file).seekp(random_.Below(1 + static_cast<int>(file_size(file)))) << "rot";
    }
    v1::CreateBackupRequest request;
    request.set_keep(3);
    unspoilt_backups_[Must(Connect().CreateBackup(request)).backup().id()] = model_;
  }

  void FillTheDisk() {
    disk_.Fill();
    for (int i = 0; i < 3; ++i) {
      if (const Step step = AnyWrite(); step.call().ok()) model_ = step.after;
    }
    if (random_.Below(2) == 0) {
      server_->Stop(SIGKILL);
      disk_.Fill();
      Restart();
    }
    if (!model_.empty()) Do(Delete(std::string(model_.begin()->first)));
    EXPECT_TRUE(Read("c") == model_);
    WaitUntil([&] {
      disk_.Fill();
      return Must(Connect().GetStatus()).read_only();
    });
    disk_.Empty();
    WaitUntil([&] { return !Must(Connect().GetStatus()).read_only(); });
  }

  SmallDisk disk_{64};
  TempDir backups_;
  std::optional<TestServer> server_;
  Random random_{16};
  std::vector<std::string> pictures_;
  Model model_, manifest_;
  std::map<std::uint32_t, Model> unspoilt_backups_;
  int values_ = 0, acknowledged_ = 0, restored_ = 0;
};

TEST_F(BadDays, LoseNoAcknowledgedWriteAndNoCorrectionAndEveryBackupRestores) {
  const int rounds = Rounds("WEFT_ROUNDS", 40);
  std::array<int, 3> mishaps{};
  for (int round = 0; round < rounds && !HasFailure(); ++round) {
    SCOPED_TRACE(round);
    for (int i = 0; i < 8; ++i) Do(AnyWrite());
    const int mishap = random_.Below(3);
    ++mishaps.at(mishap);
    if (mishap == 0) KillDuringAWrite();
    if (mishap == 1) RotABackupAndMakeAnother();
    if (mishap == 2) FillTheDisk();
    EXPECT_TRUE(Read("c") == model_);
  }
  for (const auto& [id, contents] : unspoilt_backups_) RestoreAndCompare(id, contents);
  fmt::print("{} rounds: {} acknowledged writes, {} kills, {} backups, {} full disks\n", rounds,
             acknowledged_, mishaps[0], mishaps[1], mishaps[2]);
  EXPECT_EQ(restored_, mishaps[1]);
}

}  // namespace
}  // namespace weft::test
