// Kills, power cuts and full disks. WEFT_KILLS and WEFT_POWER_CUTS make the runs longer.

#include <csignal>

#include <spdlog/spdlog.h>

#include "server/rpc/grpc_server.h"
#include "server/rpc/service.h"
#include "server/scene/folder_spool.h"
#include "server/store/rocks/store.h"
#include "tests/server/faulty_disk.h"
#include "tests/support/process.h"
#include "tests/support/workload.h"

namespace weft::test {
namespace {

void Pause(Random& random) {
  std::this_thread::sleep_for(std::chrono::microseconds(random.Below(150000)));
}

TEST(Durability, KillsLoseNoAcknowledgedWriteAndLeaveNothingHalfWritten) {
  TestServer server;
  // Enough to have an index file, which each start must then bring up to date.
  const TempDir folder;
  server.Json({"create", "0", "--keep-originals"});
  server.Json({"ingest", "0", folder.Write("scene.png", Pattern("gravel", 256)), "--tile", "32",
               "--stride", "4"});
  WaitUntil([&] { return server.Log().contains("saved the index"); });

  Workload workload(4);
  Random random(1);
  const int rounds = Rounds("WEFT_KILLS", 15);
  for (int round = 0; round < rounds && !HasFailure(); ++round) {
    workload.Start(server.address());
    Pause(random);
    server.Stop(SIGKILL);
    workload.Stop();
    // Over hundreds of rounds, some other socket would take its port while it is down.
    server.LetGoOfPort();
    if (round % 5 == 4) {
      const Process starting(server.Command());
      Pause(random);
    }
    server.Start();
    workload.Check(Client({.address = server.address()}));
  }
  fmt::print("{} kills, {} acknowledged writes\n", rounds, workload.acknowledged());
  EXPECT_GT(workload.acknowledged(), rounds);
}

class OnAFaultyDisk : public testing::Test {
 protected:
  void SetUp() override { spdlog::set_level(spdlog::level::off); }

  void Start() {
    service_.emplace(Must(AccessControl::Load({})), rpc::Limits{});
    Must(service_->Open(Must(OpenRocksStore(folder_ / "store", {.env = env_.get()})),
                        Must(FolderSpool::Open(folder_ / "spool", 1))));
    server_ = Must(GrpcServer::Start(*service_, "127.0.0.1:0"));
  }
  void Stop() {
    server_.reset();
    service_.reset();
  }
  Client Connect() const { return Client({.address = server_->address(), .retry_for = {}}); }

  TempDir folder_;
  std::shared_ptr<FaultyDisk> disk_ = std::make_shared<FaultyDisk>();
  std::unique_ptr<rocksdb::Env> env_ = rocksdb::NewCompositeEnv(disk_);
  std::optional<rpc::Service> service_;
  std::unique_ptr<GrpcServer> server_;
  Workload workload_{4};
  Random random_{2};
};

TEST_F(OnAFaultyDisk, PowerCutsLoseNoAcknowledgedWriteAndLeaveNothingHalfWritten) {
  const int rounds = Rounds("WEFT_POWER_CUTS", 15);
  int torn = 0;
  Start();
  for (int round = 0; torn < rounds && round < 2 * rounds && !HasFailure(); ++round) {
    workload_.Start(server_->address());
    Pause(random_);
    disk_->CutPowerDuringNextWrite();
    WaitUntil([&] { return disk_->IsFaulty(); });
    workload_.Stop();
    Stop();
    torn += disk_->LoseUnsyncedWrites(random_) ? 1 : 0;
    Start();
    workload_.Check(Connect());
  }
  fmt::print("{} power cuts with a torn log, {} acknowledged writes\n", torn,
             workload_.acknowledged());
  EXPECT_GT(workload_.acknowledged(), rounds);
  EXPECT_EQ(torn, rounds);
}

TEST_F(OnAFaultyDisk, AWriteWhoseSyncFailedNeverAppearsAndWritesResume) {
  Start();
  v1::CreateCollectionRequest request;
  for (int round = 0; round < 3; ++round) {
    request.set_name(fmt::format("c{}", round));
    disk_->CutPowerDuringNextWrite();
    EXPECT_THAT(Connect().CreateCollection(request),
                Fails(absl::StatusCode::kUnavailable, "power"));
    EXPECT_EQ(Must(Connect().GetStatus()).troubles().at(0).cause(), "io_error");
    disk_->SetFault(rocksdb::IOStatus::OK());
    WaitUntil([&] { return !Must(Connect().GetStatus()).read_only(); });
  }
  request.set_name("kept");
  Must(Connect().CreateCollection(request));
  Stop();
  Start();
  EXPECT_EQ(Must(Connect().ListCollections({})).collections_size(), 1);
}

TEST_F(OnAFaultyDisk, AStartThatCannotWriteStillAnswersAndTakesWritesOnceItCan) {
  Start();
  workload_.Start(server_->address());
  WaitUntil([&] { return workload_.acknowledged() > 50; });
  disk_->SetFull(true);
  workload_.Stop();
  Stop();
  Start();
  EXPECT_TRUE(Must(Connect().GetStatus()).read_only());
  workload_.Check(Connect());
  disk_->SetFull(false);
  WaitUntil([&] { return !Must(Connect().GetStatus()).read_only(); });
  workload_.Check(Connect());
}

TEST_F(OnAFaultyDisk, AFullDiskIsNamedLeavesSearchesWorkingAndIsRecoveredFrom) {
  Start();
  workload_.Start(server_->address());
  WaitUntil([&] { return workload_.acknowledged() > 50; });
  disk_->SetFull(true);
  workload_.Stop();
  v1::CreateCollectionRequest request;
  request.set_name("more");
  for (int i = 0; i < 2; ++i)
    EXPECT_THAT(Connect().CreateCollection(request),
                Fails(absl::StatusCode::kResourceExhausted, "disk is full"));
  workload_.Check(Connect());

  disk_->SetFull(false);
  WaitUntil([&] { return Connect().CreateCollection(request).ok(); });
  const std::size_t before = workload_.acknowledged();
  workload_.Start(server_->address());
  WaitUntil([&] { return workload_.acknowledged() > before + 50; });
  workload_.Stop();
  Stop();
  Start();
  workload_.Check(Connect());
}

}  // namespace
}  // namespace weft::test
