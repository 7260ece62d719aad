#include "core/evaluate/retrieval.h"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <utility>

namespace weft {
namespace {

constexpr std::array kCutoffs{1,  2,  3,   5,   7,   10,  15,  20,  30,
                              50, 70, 100, 150, 200, 300, 500, 700, 1000};

// Returns a table with one row per query, of its divergences to every example.
simd::Planes Divergences(const Examples& examples, std::span<const int> queries) {
  // The examples are compared in parts, which bounds the memory that CrossTable needs.
  constexpr int kRowsAtOnce = 240;
  simd::Planes all = simd::Planes::Uninitialised(static_cast<int>(queries.size()), examples.size());
  std::vector<const float*> from, to;
  for (const int query : queries) from.push_back(examples.row(query));
  for (int start = 0; start < examples.size(); start += kRowsAtOnce, to.clear()) {
    for (int i = start; i < std::min(examples.size(), start + kRowsAtOnce); ++i)
      to.push_back(examples.row(i));
    const simd::Planes part = examples.space().CrossTable(from, to);
    for (int q = 0; q < all.rows(); ++q) std::copy_n(part[q], to.size(), all[q] + start);
  }
  return all;
}

// Returns the ranks of the items of the query's class, counting from 1.
std::vector<int> RelevantRanks(const Examples& examples, int query, const float* divergences,
                               std::span<const int> groups) {
  // Each key holds a divergence and then an index. The bits of floats that are not negative sort as
  // the floats do.
  std::vector<std::uint64_t> relevant, others;
  others.reserve(examples.size());
  for (int i = 0; i < examples.size(); ++i) {
    if (!groups.empty() && groups[i] == groups[query]) continue;
    (examples.ClassOf(i) == examples.ClassOf(query) ? relevant : others)
        .push_back((std::uint64_t{std::bit_cast<std::uint32_t>(std::abs(divergences[i]))} << 32) |
                   i);
  }
  if (relevant.empty()) return {};
  // Only the relevant items need sorting. Each of the rest just pushes back those behind it.
  std::ranges::sort(relevant);
  std::vector<int> ranks(relevant.size(), 1);
  for (const std::uint64_t other : others) {
    if (other < relevant.back())
      ++ranks[std::ranges::lower_bound(relevant, other) - relevant.begin()];
  }
  std::partial_sum(ranks.begin(), ranks.end(), ranks.begin());
  return ranks;
}

RetrievalScores ScoreQuery(const std::vector<int>& ranks, int items) {
  if (ranks.empty()) return {};
  const auto size = static_cast<double>(ranks.size());
  const auto within = [&](double k) {
    return static_cast<double>(std::ranges::upper_bound(ranks, k) - ranks.begin());
  };
  RetrievalScores scores{.queries = 1, .arr = within(size) / size};
  // ANMRR looks at the first 2N results, and ranks a miss at 1.25 times that.
  constexpr double kMissPenalty = 2.5;
  const double ideal = (1 + size) / 2, penalty = kMissPenalty * size;
  double mean_rank = 0, found = 0;
  for (const int rank : ranks) {
    mean_rank += (rank <= 2 * size ? rank : penalty) / size;
    scores.map += ++found / rank / size;
  }
  scores.anmrr = std::max((mean_rank - ideal) / (penalty - ideal), 0.0);
  for (const int k : kCutoffs) {
    if (k <= items)
      scores.cutoffs.push_back({.k = k, .precision = within(k) / k, .recall = within(k) / size});
  }
  return scores;
}

}  // namespace

absl::StatusOr<RetrievalScores> ScoreRetrieval(const Examples& examples,
                                               std::span<const int> queries,
                                               std::span<const int> groups, Progress& progress) {
  std::vector<RetrievalScores> each(queries.size());
  constexpr int kMaxTableFloats = 16 << 20;
  constexpr int kMinParts = 8;
  constexpr int kMaxQueriesPerPart = 240;
  // Queries share each read of the examples, as far as 64 MB per thread allows, while leaving
  // several parts to run in parallel.
  const std::size_t step =
      std::clamp<std::size_t>(std::min<std::size_t>(kMaxTableFloats / std::max(examples.size(), 1),
                                                    queries.size() / kMinParts),
                              1, kMaxQueriesPerPart);
  WEFT_RETURN_IF_ERROR(
      progress.ForEach("ranking", (queries.size() + step - 1) / step, [&](std::size_t part) {
        const auto some =
            queries.subspan(part * step, std::min(step, queries.size() - (part * step)));
        const simd::Planes divergences = Divergences(examples, some);
        for (int q = 0; q < divergences.rows(); ++q) {
          each[(part * step) + q] =
              ScoreQuery(RelevantRanks(examples, some[q], divergences[q], groups), examples.size());
        }
      }));
  RetrievalScores mean{.arr_by_class = std::vector<double>(examples.classes())};
  std::vector<int> class_queries(examples.classes());
  const auto blend = [](double& running, double value, int count) {
    running += (value - running) / count;
  };
  for (std::size_t q = 0; q < queries.size(); ++q) {
    if (each[q].queries == 0) continue;
    const int count = ++mean.queries, label = examples.ClassOf(queries[q]);
    blend(mean.arr, each[q].arr, count);
    blend(mean.anmrr, each[q].anmrr, count);
    blend(mean.map, each[q].map, count);
    blend(mean.arr_by_class[label], each[q].arr, ++class_queries[label]);
    if (count == 1) mean.cutoffs = each[q].cutoffs;
    for (std::size_t c = 0; c < mean.cutoffs.size(); ++c) {
      blend(mean.cutoffs[c].precision, each[q].cutoffs[c].precision, count);
      blend(mean.cutoffs[c].recall, each[q].cutoffs[c].recall, count);
    }
  }
  return mean;
}

}  // namespace weft
