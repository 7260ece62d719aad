// Large collections through the real server.

#include <atomic>
#include <csignal>
#include <fstream>
#include <thread>

#include <oneapi/tbb/parallel_for.h>

#include "client/client.h"
#include "proto/json.h"
#include "server/collection/shard_search.h"
#include "server/store/rocks/store.h"
#include "tests/bench/faiss_peer.h"
#include "tests/bench/peer.h"
#include "tests/support/http.h"

namespace weft::bench {
namespace {

using test::Must;

// Straight into the store, which spares a million extractions.
void Fill(const test::Path& data, const Corpus& corpus) {
  const auto store = Must(OpenRocksStore(data / "store"));
  Must(store->Create({.name = "c", .recipe = corpus.family().recipe()}, {}));
  const auto items = Must(store->Find("c")).items;
  const ShardSearch sketching(corpus.family().space());
  std::vector<ItemWrite> writes;
  for (int i = 0; i < corpus.size(); ++i) {
    const std::span<const float> parameters = corpus.Parameters(i);
    writes.push_back({.record = {.item = {.id = Corpus::Id(i)},
                                 .parameters = {parameters.begin(), parameters.end()}}});
    if (writes.size() == 1000) Must(items->Write(std::exchange(writes, {}), sketching).back());
  }
}

// Leaves `server` with the corpus and a saved index. Returns how long it took to start without one.
double Serve(const Corpus& corpus, test::TestServer& server) {
  server.Stop(SIGTERM);
  Fill(server.data(), corpus);
  const double ready = Milliseconds([&] { server.Start(); });
  // The first save comes before the sketches have been made, and the second after.
  const auto saved_twice = [](const std::string& log) {
    return log.find("saved the index") != log.rfind("saved the index");
  };
  for (int waited = 0; waited < 600 && !saved_twice(server.Log()); ++waited)
    std::this_thread::sleep_for(std::chrono::seconds(1));
  return ready;
}

double WarmReadMilliseconds(const test::Path& file) {
  std::string buffer(std::size_t{256} << 10, '\0');
  const auto read = [&] {
    for (std::ifstream stream(file); stream.read(buffer.data(), std::ssize(buffer));) {
    }
  };
  read();
  return Milliseconds(read);
}

v1::SearchRequest SearchById(int number) {
  v1::SearchRequest request;
  request.set_collection("c");
  request.mutable_query()->set_id(Corpus::Id(number));
  return request;
}

double QueriesASecond(const test::TestServer& server, int clients, int size) {
  constexpr int kQueries = 6400;
  std::atomic<int> next = 0;
  return 1000 * kQueries / Milliseconds([&] {
           std::vector<std::jthread> threads(clients);
           for (std::jthread& thread : threads) {
             thread = std::jthread([&] {
               const Client client({.address = server.address()});
               for (int i = next++; i < kQueries; i = next++)
                 Must(client.Search(SearchById(((i * 151) + clients) % size)));
             });
           }
         });
}

void ServedSearch(benchmark::State& state) {
  const Corpus corpus("multiscale", static_cast<int>(state.range(0)));
  test::TestServer server;
  state.counters["ready_without_index_ms"] = Serve(corpus, server);
  const FaissScan peer(corpus);
  std::vector<double> reads, starts;
  for (int i = 0; i < 5; ++i) {
    server.Stop(SIGTERM);
    reads.push_back(WarmReadMilliseconds(test::FilesUnder(server.data() / "store/index").at(0)));
    starts.push_back(Milliseconds([&] {
      server.Start();
      Must(Client({.address = server.address()}).Search(SearchById(0)));
    }));
  }
  const Client client({.address = server.address()});

  std::vector<double> ours, reranked, theirs;
  for (int q = 0; state.KeepRunning(); ++q) {
    v1::SearchRequest request = SearchById(q * 997 % corpus.size());
    ours.push_back(Milliseconds([&] { Must(client.Search(request)); }));
    request = SearchById(q * 991 % corpus.size());
    request.set_rerank(v1::RERANK_DIFFUSION);
    reranked.push_back(Milliseconds([&] { Must(client.Search(request)); }));
    if (q % 50 == 0)
      theirs.push_back(Milliseconds([&] { peer.Search(peer.Lifted(corpus.Row(q), true), 10); }));
  }
  for (const int clients : {1, 8, 64})
    state.counters[fmt::format("per_s_{}_clients", clients)] =
        QueriesASecond(server, clients, corpus.size());
  state.counters.insert({{"ours_ms", Mean(ours)},
                         {"p99_ms", Quantile(ours, 0.99)},
                         {"faiss_ms", Mean(theirs)},
                         {"speedup", Mean(theirs) / Mean(ours)},
                         {"reranked_ms", Mean(reranked)},
                         {"reranked_speedup", Mean(theirs) / Mean(reranked)},
                         {"peak_mb", server.Megabytes("VmHWM")},
                         {"memory_ratio", server.Megabytes("VmHWM") * 1e6 / peer.bytes()},
                         {"ready_ms", Median(starts)},
                         {"ready_ratio", Median(starts) / Median(reads)}});
}

// Each side is timed from a request that is ready to send to the last byte of its answer.
void GatewayBesideGrpc(benchmark::State& state) {
  const Corpus corpus("multiscale", 100000);
  test::TestServer server;
  Serve(corpus, server);
  const Client client({.address = server.address()});
  httplib::Client gateway(server.url());
  gateway.set_keep_alive(true);
  gateway.set_tcp_nodelay(true);
  const std::vector<test::Path> files = test::FilesUnder(test::SharedPath("data/uc-merced"));
  std::map<std::string, std::vector<double>> times;
  for (int q = 0; state.KeepRunning(); ++q) {
    v1::SearchRequest request = SearchById(q * 97);
    const std::string kind = q % 2 == 0 ? "id" : "image";
    if (kind == "image")
      request.mutable_query()->mutable_image()->set_data(test::ReadBytes(files[q % files.size()]));
    const std::string body = ToJsonLine(request);
    Must(client.Search(request));  // So that neither finds the cache colder.
    times["grpc_" + kind].push_back(Milliseconds([&] { Must(client.Search(request)); }));
    times["http_" + kind].push_back(Milliseconds([&] {
      if (test::ResponseOf(gateway.Post("/v1/Search", body, "application/json")).status != 200)
        state.SkipWithError("a search failed");
    }));
  }
  for (const auto& [name, each] : times) state.counters[name + "_ms"] = Mean(each);
  for (const std::string kind : {"id", "image"})
    state.counters[kind + "_ratio"] = Mean(times["http_" + kind]) / Mean(times["grpc_" + kind]);
}

void IngestBesideOracle(benchmark::State& state) {
  const std::string folder = test::SharedPath("data/uc-merced");
  const test::TestServer server;
  std::vector<double> ours;
  while (state.KeepRunning())
    ours.push_back(
        Milliseconds([&] { server.Json({"ingest", std::to_string(ours.size()), folder}); }));
  const double theirs = PythonPeer({"oracle-folder", test::SharedPath("reference"), folder})();
  state.counters.insert(
      {{"ours_ms", Median(ours)}, {"oracle_ms", theirs}, {"speedup", theirs / Median(ours)}});
}

// JPEG crops, from a pool of them, over one stream. Rates are over the first and the last tenth.
void SustainedIngest(benchmark::State& state) {
  const std::size_t count = state.range(0), tenth = count / 10;
  std::vector<std::string> pool(50000);
  tbb::parallel_for(0, static_cast<int>(pool.size()),
                    [&](int i) { pool[i] = test::Encoded(Corpus::Picture(i), ".jpg"); });
  const test::TestServer server;
  server.Json({"create", "c"});
  const Client client({.address = server.address()});
  std::vector<std::chrono::steady_clock::time_point> times{std::chrono::steady_clock::now()};
  std::size_t done = 0;
  const auto load = [&](std::size_t i) {
    v1::NewItem item;
    item.set_id(Corpus::Id(static_cast<int>(i)));
    item.mutable_image()->set_data(pool[i % pool.size()]);
    return item;
  };
  const auto note = [&](const v1::IngestResponse& response) {
    Must(ToStatus(response.error()));
    if (++done % tenth == 0) times.push_back(std::chrono::steady_clock::now());
  };
  while (state.KeepRunning())
    Must(client.Ingest({.collection = "c", .count = count, .load = load, .done = note}));
  std::vector<double> rates(10);
  for (int i = 0; i < 10; ++i)
    rates[i] =
        static_cast<double>(tenth) / std::chrono::duration<double>(times[i + 1] - times[i]).count();
  state.counters.insert({{"first_per_s", rates.front()},
                         {"last_per_s", rates.back()},
                         {"slowest_per_s", std::ranges::min(rates)},
                         {"last_over_first", rates.back() / rates.front()},
                         {"peak_mb", server.Megabytes("VmHWM")},
                         {"end_mb", server.Megabytes("VmRSS")}});
}

BENCHMARK(ServedSearch)->Arg(100000)->Arg(1000000)->Iterations(1000);
BENCHMARK(GatewayBesideGrpc)->Iterations(1000);
BENCHMARK(IngestBesideOracle)->Iterations(5);
BENCHMARK(SustainedIngest)->Arg(1000000)->Iterations(1);

}  // namespace
}  // namespace weft::bench
