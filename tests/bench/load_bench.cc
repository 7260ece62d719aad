// 64 clients at once: half search, and half replace items of the same collection without a pause.

#include <atomic>
#include <mutex>
#include <thread>

#include <oneapi/tbb/parallel_for.h>

#include "client/client.h"
#include "tests/bench/corpus.h"
#include "tests/bench/peer.h"

namespace weft::bench {
namespace {

constexpr int kSearchers = 32, kIngesters = 32, kItems = 32000, kJob = 100;

class Load {
 public:
  Load() : pool_(20000) {
    tbb::parallel_for(0, static_cast<int>(pool_.size()),
                      [&](int i) { pool_[i] = test::Encoded(Corpus::Picture(i), ".jpg"); });
    server_.Json({"create", "c"});
    Ingest(Connect(), 0, kItems);
  }

  // Returns each search's milliseconds, and notes the server's memory once a second.
  std::vector<double> Run(int ingesters, int seconds) {
    std::vector<double> times;
    std::mutex mutex;
    std::vector<std::jthread> threads;
    threads.reserve(kSearchers + ingesters);
    for (int s = 0; s < kSearchers; ++s) {
      threads.emplace_back([&, s](const std::stop_token& stop) {
        const Client client = Connect();
        v1::SearchRequest request;
        request.set_collection("c");
        for (int i = s; !stop.stop_requested(); i += kSearchers) {
          request.mutable_query()->mutable_image()->set_data(pool_[i % pool_.size()]);
          const double time = Milliseconds([&] { Note(client.Search(request).status()); });
          const std::scoped_lock lock(mutex);
          times.push_back(time);
        }
      });
    }
    for (int w = 0; w < ingesters; ++w) {
      threads.emplace_back([&, w](const std::stop_token& stop) {
        const Client client = Connect();
        constexpr int kOwn = kItems / kIngesters;
        for (int i = 0; !stop.stop_requested(); i += kJob)
          Ingest(client, (w * kOwn) + (i % kOwn), kJob);
      });
    }
    for (memory.clear(); std::ssize(memory) < seconds; memory.push_back(server_.Megabytes("VmRSS")))
      std::this_thread::sleep_for(std::chrono::seconds(1));
    for (std::jthread& thread : threads) thread.request_stop();
    threads.clear();
    return times;
  }

  std::vector<double> memory;
  std::atomic<int> ingested = 0, retryable_errors = 0, other_errors = 0;

 private:
  Client Connect() const { return Client({.address = server_.address(), .retry_for = {}}); }

  void Note(const absl::Status& status) {
    if (!status.ok())
      ++(absl::IsUnavailable(status) || absl::IsResourceExhausted(status) ? retryable_errors
                                                                          : other_errors);
  }

  void Ingest(const Client& client, int first, std::size_t count) {
    const auto load = [&](std::size_t i) {
      v1::NewItem item;
      item.set_id(Corpus::Id(first + static_cast<int>(i)));
      item.set_replace(true);
      item.mutable_image()->set_data(pool_[ingested++ % pool_.size()]);
      return item;
    };
    Note(client.Ingest(
        {.collection = "c", .count = count, .load = load, .done = [&](const auto& response) {
           Note(ToStatus(response.error()));
         }}));
  }

  std::vector<std::string> pool_;
  test::TestServer server_;
};

void SixtyFourClients(benchmark::State& state) {
  const int seconds = static_cast<int>(state.range(0));
  Load load;
  const std::vector<double> alone = load.Run(0, 15);
  std::vector<double> mixed;
  while (state.KeepRunning()) mixed = load.Run(kIngesters, seconds);
  for (int fifth = 0; fifth < 5; ++fifth) {
    state.counters[fmt::format("peak_mb_{}", fifth + 1)] =
        std::ranges::max(std::span(load.memory).subspan(fifth * seconds / 5, seconds / 5));
  }
  state.counters.insert({{"p99_alone_ms", Quantile(alone, 0.99)},
                         {"p99_mixed_ms", Quantile(mixed, 0.99)},
                         {"p99_ratio", Quantile(mixed, 0.99) / Quantile(alone, 0.99)},
                         {"searches", static_cast<double>(mixed.size())},
                         {"ingested", load.ingested - kItems},
                         {"retryable_errors", load.retryable_errors.load()},
                         {"other_errors", load.other_errors.load()}});
}

BENCHMARK(SixtyFourClients)->Arg(300)->Iterations(1);

}  // namespace
}  // namespace weft::bench
