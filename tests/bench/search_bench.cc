// The index in the library, beside Faiss.

#include <faiss/IndexHNSW.h>
#include <oneapi/tbb/parallel_for.h>

#include "core/search/ranking.h"
#include "tests/bench/faiss_peer.h"
#include "tests/bench/peer.h"

namespace weft::bench {
namespace {

using Hits = std::vector<Neighbour>;

struct Filled {
  Filled(const std::string& preset, int size) : corpus(preset, size), index(space()) {
    for (int i = 0; i < size; ++i) index.Apply({{{.id = Corpus::Id(i)}, corpus.Row(i)}}, 1);
    index.Maintain(true);
  }

  const ModelSpace& space() const { return corpus.family().space(); }

  // In double precision, with no bound of any kind. Each row is read once for all queries.
  std::vector<Hits> Truth(std::size_t k) const {
    const std::vector<IndexEntry> entries = index.Snapshot().Entries();
    const SearchOptions options{.k = k};
    std::vector<TopK> best(queries.size(), TopK(options));
    tbb::parallel_for(0, 2, [&](std::size_t half) {
      for (const IndexEntry& entry : entries) {
        for (std::size_t q = half * best.size() / 2; q < (half + 1) * best.size() / 2; ++q)
          best[q].Offer({entry, space().Divergence(queries[q].data(), entry.row)});
      }
    });
    std::vector<Hits> truth(best.size());
    std::ranges::transform(best, truth.begin(), [](TopK& one) { return std::move(one).Sorted(); });
    return truth;
  }

  Corpus corpus;
  Index index;
  std::vector<Signature> queries = corpus.Queries();
};

double Recall(const Hits& truth, std::size_t k, const std::vector<std::string>& ids) {
  return static_cast<double>(std::ranges::count_if(std::span(truth).first(k),
                                                   [&](const Neighbour& hit) {
                                                     return std::ranges::count(
                                                                ids, hit.entry.item->id) > 0;
                                                   })) /
         static_cast<double>(k);
}

std::vector<std::string> IdsOf(std::span<const Neighbour> hits) {
  std::vector<std::string> ids(hits.size());
  std::ranges::transform(hits, ids.begin(),
                         [](const Neighbour& hit) { return hit.entry.item->id; });
  return ids;
}

void ExactSearch(benchmark::State& state) {
  const Filled filled("multiscale", static_cast<int>(state.range(0)));
  const FaissScan peer(filled.corpus);
  const std::vector<Hits> truth = filled.Truth(100);
  const IndexSnapshot snapshot = filled.index.Snapshot();
  const Searcher search = [&](const Signature& query, const SearchOptions& options) {
    return snapshot.Nearest(query.data(), options);
  };
  const OneThread alone;
  std::map<std::string, std::vector<double>> times;
  double wrong = 0, peer_recall = 0;
  for (std::size_t q = 0; state.KeepRunning(); ++q) {
    const Signature& query = filled.queries[q];
    for (const std::size_t k : {10, 100}) {
      Hits hits;
      times[fmt::format("k{}", k)].push_back(
          Milliseconds([&] { hits = snapshot.Nearest(query.data(), {.k = k}).hits; }));
      wrong += IdsOf(hits) == IdsOf(std::span(truth[q]).first(k)) ? 0 : 1;
    }
    times["reranked"].push_back(Milliseconds([&] {
      Rank(filled.space(), {.positives = {query}, .diffuse = true}, {}, search).value();
    }));
    if (q % 5 != 0) continue;  // Its time does not depend on the query.
    const std::vector<float> lifted = peer.Lifted(query, true);
    std::vector<std::string> ids;
    times["faiss"].push_back(Milliseconds([&] {
      std::ranges::transform(peer.Search(lifted, 10), std::back_inserter(ids), Corpus::Id);
    }));
    peer_recall += Recall(truth[q], 10, ids) * 5 / Corpus::kQueries;
  }
  for (const auto& [name, each] : times) {
    state.counters[name + "_ms"] = Mean(each);
    if (name == "faiss") continue;
    state.counters[name + "_p99_ms"] = Quantile(each, 0.99);
    state.counters[name + "_speedup"] = Mean(times["faiss"]) / Mean(each);
  }
  state.counters["wrong_answers"] = wrong;
  state.counters["faiss_recall"] = peer_recall;
}

// What a re-ranked query costs beyond its search.
void Reranking(benchmark::State& state) {
  const Filled filled("multiscale", static_cast<int>(state.range(0)));
  const OneThread alone;
  std::vector<double> beyond;
  for (std::size_t q = 0; state.KeepRunning(); ++q) {
    double searching = 0;
    const Searcher search = [&](const Signature& query, const SearchOptions& options) {
      SearchResult result;
      searching =
          Milliseconds([&] { result = filled.index.Snapshot().Nearest(query.data(), options); });
      return result;
    };
    const double whole = Milliseconds([&] {
      Rank(filled.space(), {.positives = {filled.queries[q]}, .diffuse = true}, {}, search).value();
    });
    beyond.push_back(whole - searching);
  }
  state.counters["beyond_search_ms"] = Mean(beyond);
}

// Faiss's graph on the same sketches, with its 50 nearest scored again exactly.
void HnswOnSketches(benchmark::State& state) {
  constexpr int kCandidates = 50;
  const Filled filled("multiscale", static_cast<int>(state.range(0)));
  const std::vector<Hits> truth = filled.Truth(10);
  const std::vector<IndexEntry> entries = filled.index.Snapshot().Entries();
  const auto sketcher = filled.index.Snapshot().Packed().sketches.at(0).sketcher;
  std::vector<float> sketches(entries.size() * sketcher->size());
  tbb::parallel_for(std::size_t{0}, entries.size(), [&](std::size_t i) {
    std::ranges::copy(sketcher->Of(entries[i].row).value(), &sketches[i * sketcher->size()]);
  });
  faiss::IndexHNSWFlat peer(sketcher->size(), 16);
  omp_set_num_threads(omp_get_num_procs());
  state.counters["build_s"] =
      Milliseconds([&] { peer.add(std::ssize(entries), sketches.data()); }) / 1000;
  omp_set_num_threads(1);
  peer.hnsw.efSearch = 64;
  std::vector<double> times, recalls;
  for (std::size_t q = 0; state.KeepRunning(); ++q) {
    Hits hits;
    times.push_back(Milliseconds([&] {
      std::array<std::int64_t, kCandidates> ids{};
      std::array<float, kCandidates> distances{};
      std::array<IndexEntry, kCandidates> found{};
      peer.search(1, sketcher->Of(filled.queries[q].data()).value().data(), kCandidates,
                  distances.data(), ids.data());
      std::ranges::transform(ids, found.begin(), [&](std::int64_t id) { return entries.at(id); });
      hits = NearestOf(filled.space(), filled.queries[q].data(), found, 10);
    }));
    recalls.push_back(Recall(truth[q], 10, IdsOf(hits)));
  }
  state.counters["hnsw_ms"] = Mean(times);
  state.counters["hnsw_recall"] = Mean(recalls);
}

// Beside the full scan.
void OtherFamilies(benchmark::State& state, const std::string& preset) {
  const Filled filled(preset, 30000);
  const IndexSnapshot snapshot = filled.index.Snapshot();
  const std::vector<IndexEntry> entries = snapshot.Entries();
  std::vector<double> recalls;
  Hits hits;
  Beside(
      state, [&] { hits = snapshot.Nearest(filled.queries[recalls.size()].data(), {}).hits; },
      [&] {
        recalls.push_back(
            Recall(NearestOf(filled.space(), filled.queries[recalls.size()].data(), entries, 10),
                   10, IdsOf(hits)));
      });
  state.counters["recall"] = Mean(recalls);
}

BENCHMARK(ExactSearch)->Arg(100000)->Arg(1000000)->Iterations(Corpus::kQueries);
BENCHMARK(Reranking)->Arg(10000)->Arg(100000)->Iterations(Corpus::kQueries);
BENCHMARK(HnswOnSketches)->Arg(100000)->Iterations(Corpus::kQueries);

const bool kRegistered = [] {  // NOLINT(bugprone-throwing-static-initialization)
  for (const char* preset : {"le-gaussian", "wavelet-mg", "le-mixture", "ai-mixture", "wavelet-gg",
                             "copula-gg", "elliptical-student"})
    benchmark::RegisterBenchmark(fmt::format("OtherFamilies/{}", preset).c_str(), OtherFamilies,
                                 preset)
        ->Iterations(60);
  return true;
}();

}  // namespace
}  // namespace weft::bench
