// Too much work, work that nobody waits for, and clients that stall.

#include <csignal>
#include <thread>

#include "client/client.h"
#include "tests/support/http.h"

namespace weft::test {
namespace {

using namespace std::chrono_literals;  // NOLINT(google-build-using-namespace)

constexpr const char* kRunning = R"(weft_calls_running{lane="long"})";

// Takes far longer than any test waits.
v1::SynthesizeRequest LongJob() {
  v1::SynthesizeRequest request;
  request.mutable_image()->set_data(Encoded(Pattern("wood", 128)));
  request.set_as_field(true);
  request.set_width(2048);
  request.set_height(2048);
  return request;
}

TEST(Overload, ExcessIsRefusedAndRetriedWhileSearchesGoOnAndCancellingStopsTheWork) {
  const TestServer server({"--queue-limit", "0"});
  const TempDir folder;
  server.Json({"ingest", "c", folder.Write("a.png", Pattern("wood"))});
  const Client once({.address = server.address(), .retry_for = {}});
  v1::ClusterRequest quick;
  quick.set_collection("c");
  quick.set_groups(1);
  std::vector<std::jthread> jobs;
  while (jobs.size() < 256 && once.Cluster(quick).ok()) {
    jobs.emplace_back([&](const std::stop_token& stop) {
      EXPECT_TRUE(absl::IsCancelled(
          Client({.address = server.address()})
              .Synthesize(LongJob(), [&](const v1::Progress&) { return !stop.stop_requested(); })
              .status()));
    });
    WaitUntil([&] { return Metric(server, kRunning) == static_cast<double>(jobs.size()); });
  }
  EXPECT_THAT(once.Cluster(quick),
              Fails(absl::StatusCode::kResourceExhausted, "too many long jobs"));
  EXPECT_EQ(server.Json({"--retry-for", "0", "search", "c", folder / "a.png"}).at(0)["hits"].size(),
            1);

  const std::string refusals = R"(weft_calls_total{code="RESOURCE_EXHAUSTED",method="Cluster"})";
  const double before = Metric(server, refusals);
  const std::jthread patient([&] {
    EXPECT_TRUE(Client({.address = server.address(), .retry_for = 60s}).Cluster(quick).ok());
  });
  WaitUntil([&] { return Metric(server, refusals) > before + 1; });
  jobs.clear();
  WaitUntil([&] { return Metric(server, kRunning) == 0; });
}

TEST(Overload, ADeadlineStopsTheWork) {
  const TestServer server;
  EXPECT_TRUE(absl::IsDeadlineExceeded(
      Client({.address = server.address(), .timeout = 500ms}).Synthesize(LongJob()).status()));
  WaitUntil([&] {
    return Metric(server, R"(weft_calls_total{code="CANCELLED",method="Synthesize"})") == 1;
  });
}

TEST(Overload, BytesInFlightAreBoundedAndStalledIngestsHoldNothing) {
  const TestServer server({"--inflight-limit", "1"});
  const TempDir folder;
  for (int i = 0; i < 600; ++i)
    folder.Write(fmt::format("{}.bmp", i), Pattern("gravel", 96, i % 5));
  std::vector<std::unique_ptr<Process>> stalled;
  for (const char* name : {"a", "b", "c", "d"}) {
    const auto& client = stalled.emplace_back(
        std::make_unique<Process>(server.WeftCommand({"--json", "ingest", name, folder.path()})));
    WaitUntil([&] {
      EXPECT_LE(Metric(server, R"(weft_bytes_in_flight{of="ingests"})"), 1 << 20);
      return Metric(server, fmt::format(R"(weft_items{{collection="{}"}})", name)) > 0;
    });
    kill(client->pid(), SIGSTOP);
  }
  WaitUntil([&] { return Metric(server, R"(weft_bytes_in_flight{of="ingests"})") == 0; });
  EXPECT_EQ(server.Json({"ingest", "e", folder.path()}).size(), 600);
  for (const auto& client : stalled) EXPECT_EQ(client->Stop(SIGCONT).Lines().size(), 600);
}

}  // namespace
}  // namespace weft::test
