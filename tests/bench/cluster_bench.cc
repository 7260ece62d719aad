// Two replicas over two shards, beside the embedded store, with the same images.

#include <thread>

#include <oneapi/tbb/parallel_for.h>

#include "client/client.h"
#include "tests/bench/corpus.h"
#include "tests/bench/peer.h"
#include "tests/support/cluster.h"

namespace weft::bench {
namespace {

using test::Must;

// In four streams, which the replicas share. Returns items a second.
double Ingest(const Client& client, const std::vector<std::string>& pictures) {
  constexpr std::size_t kStreams = 4;
  v1::CreateCollectionRequest create;
  create.set_name("c");
  Must(client.CreateCollection(create));
  const auto ingest = [&](std::size_t stream) {
    const auto load = [&](std::size_t i) {
      v1::NewItem item;
      item.set_id(Corpus::Id(static_cast<int>((i * kStreams) + stream)));
      item.mutable_image()->set_data(pictures[(i * kStreams) + stream]);
      return item;
    };
    Must(client.Ingest({.collection = "c",
                        .count = pictures.size() / kStreams,
                        .load = load,
                        .done = [](const auto& response) { Must(ToStatus(response.error())); }}));
  };
  return 1000 * static_cast<double>(pictures.size()) / Milliseconds([&] {
           std::array<std::jthread, kStreams> streams;
           for (std::size_t stream = 0; stream < kStreams; ++stream)
             streams[stream] = std::jthread(ingest, stream);
         });
}

// Summed over the shards, with their indexes.
double BytesAnItem(const test::Cluster& cluster, const std::string& tables, std::size_t items) {
  const std::string sql = fmt::format(
      "SELECT sum(bytes) FROM weft.shards, dblink(server, 'SELECT sum(pg_total_relation_size(oid)) "
      "FROM pg_class WHERE relkind = ''r'' AND relname LIKE ''{}%''') AS sizes (bytes bigint)",
      tables);
  return std::stod(test::RunProgram({"psql", cluster.url(), "-Atc", sql}).out) /
         static_cast<double>(items);
}

void ShardsBesideEmbedded(benchmark::State& state) {
  std::vector<std::string> pictures(state.range(0));
  tbb::parallel_for(0, static_cast<int>(pictures.size()),
                    [&](int i) { pictures[i] = test::Encoded(Corpus::Picture(i), ".jpg"); });
  const test::Cluster cluster;
  const test::TestServer embedded, one({"--store", cluster.url()}),
      other({"--store", cluster.url()});
  const Client local({.address = embedded.address()}),
      sharded({.address = one.address() + "," + other.address()});
  state.counters["embedded_ingest_per_s"] = Ingest(local, pictures);
  state.counters["sharded_ingest_per_s"] = Ingest(sharded, pictures);
  state.counters["refit_after_ingest_s"] =
      1e-3 * Milliseconds([&] {
        for (int waited = 0;
             waited < 3600 && test::RunProgram({"psql", cluster.url(), "-Atc",
                                                "SELECT max(next_basis) FROM weft.collections"})
                                      .out != "0\n";
             ++waited)
          std::this_thread::sleep_for(std::chrono::seconds(1));
      });

  std::map<std::string, std::vector<double>> figures;
  for (int q = 0; state.KeepRunning(); ++q) {
    v1::SearchRequest request;
    request.set_collection("c");
    request.mutable_query()->mutable_image()->set_data(
        test::Encoded(Corpus::Picture(-1 - q), ".jpg"));
    const auto search = [&](const std::string& name, const Client& client) {
      v1::SearchResponse response;
      figures[name + "_ms"].push_back(
          Milliseconds([&] { response = Must(client.Search(request)); }));
      std::vector<std::string> ids;
      for (const v1::Hit& hit : response.hits()) ids.push_back(hit.id());
      return ids;
    };
    const std::vector<std::string> truth = search("embedded", local),
                                   quick = search("hnsw", sharded);
    request.set_exact(true);
    figures["exact_same_ids"].push_back(search("exact", sharded) == truth ? 1 : 0);
    figures["hnsw_recall"].push_back(
        static_cast<double>(std::ranges::count_if(
            quick, [&](const std::string& id) { return std::ranges::count(truth, id) > 0; })) /
        10);
  }
  for (const auto& [name, each] : figures) state.counters[name] = Mean(each);
  for (const std::string tables : {"items", "attachments", "sketches"})
    state.counters[tables + "_bytes"] = BytesAnItem(cluster, tables, pictures.size());
  state.counters["replica_peak_mb"] = std::max(one.Megabytes("VmHWM"), other.Megabytes("VmHWM"));
}

BENCHMARK(ShardsBesideEmbedded)->Arg(200000)->Iterations(Corpus::kQueries);

}  // namespace
}  // namespace weft::bench
