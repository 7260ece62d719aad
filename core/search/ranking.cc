#include "core/search/ranking.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include <absl/container/flat_hash_set.h>

#include "core/search/diffusion.h"

namespace weft {
namespace {

// The graph has at least this many nodes, so that a small k still has neighbours to follow.
constexpr std::size_t kFewestNodes = 300;
// The graph needs several times as many nodes as there are hits to return.
constexpr std::size_t kNodesPerHit = 5;
// The graph's table of divergences grows as the square of its nodes, so they are capped.
constexpr std::size_t kMostNodes = 2000;
// The negative examples count against a hit with this share of the positives' weight.
constexpr double kNegativeWeight = 0.5;

// Returns the log of a power mean of the divergences from `examples`. It is close to the least of
// them, and lower when several are close.
double LogDistance(const ModelSpace& space, const std::vector<Signature>& examples,
                   const float* row) {
  constexpr double kPower = 4;
  // This keeps the power finite for a hit that is itself an example.
  constexpr double kDivergenceFloor = 1e-9;
  double sum = 0;
  for (const Signature& example : examples)
    sum += std::pow(space.Divergence(example.data(), row) + kDivergenceFloor, -kPower);
  return examples.empty() ? 0 : -std::log(sum / static_cast<double>(examples.size())) / kPower;
}

void SortByScore(std::span<Ranking::Hit> hits) {
  std::ranges::sort(hits, {}, [](const Ranking::Hit& hit) {
    return std::tuple(-*hit.score, hit.neighbour.divergence,
                      std::string_view(hit.neighbour.entry.item->id));
  });
}

void ScoreByDiffusion(const ModelSpace& space, const Question& question,
                      std::span<Ranking::Hit> hits) {
  std::vector<const float*> rows(hits.size());
  std::ranges::transform(hits, rows.begin(),
                         [](const auto& hit) { return hit.neighbour.entry.row; });
  std::vector<double> sources(rows.size());
  const auto add = [&](const std::vector<Signature>& examples, double total) {
    for (const Signature& example : examples) {
      // An example that is among the hits is one node, however it was given.
      const std::size_t node =
          std::ranges::find_if(rows,
                               [&](const float* row) {
                                 return std::ranges::equal(space.ParametersOf(row),
                                                           space.ParametersOf(example.data()));
                               }) -
          rows.begin();
      if (node == rows.size()) rows.push_back(example.data());
      sources.resize(rows.size());
      sources[node] += total / static_cast<double>(examples.size());
    }
  };
  add(question.positives, 1);
  // A lone negative must not outweigh the positives around it.
  add(question.negatives,
      -kNegativeWeight * std::min(1.0, static_cast<double>(question.negatives.size()) /
                                           static_cast<double>(question.positives.size())));
  const std::vector<double> relevance = Diffuse(space, rows, sources);
  for (std::size_t i = 0; i < hits.size(); ++i) hits[i].score = relevance[i];
}

// Returns the union of the positives' neighbours, each with its divergence from the first positive.
absl::StatusOr<Ranking> Gather(const ModelSpace& space, const Question& question,
                               const SearchOptions& options, const Searcher& search) {
  Ranking found;
  absl::flat_hash_set<std::string_view> seen;
  const Signature& query = question.positives.front();
  for (const Signature& positive : question.positives) {
    WEFT_ASSIGN_OR_RETURN(SearchResult result, search(positive, options));
    found.exact = found.exact && result.exact;
    found.owners.push_back(std::move(result.owner));
    for (Neighbour& neighbour : result.hits) {
      if (question.positives.size() > 1 && !seen.insert(neighbour.entry.item->id).second) continue;
      if (&positive != &query)
        neighbour.divergence = space.Divergence(query.data(), neighbour.entry.row);
      if (neighbour.divergence <= options.max_divergence)
        found.hits.push_back({.neighbour = neighbour});
    }
  }
  return found;
}

void KeepBestOfEachGroup(const std::string& key, std::vector<Ranking::Hit>& hits) {
  absl::flat_hash_set<std::string_view> seen;
  std::erase_if(hits, [&](const Ranking::Hit& hit) {
    const std::string* group = FieldOf(*hit.neighbour.entry.item, key);
    return group != nullptr && !seen.insert(*group).second;
  });
}

}  // namespace

absl::StatusOr<Ranking> Rank(const ModelSpace& space, const Question& question,
                             const SearchOptions& options, const Searcher& search) {
  const bool feedback = question.positives.size() > 1 || !question.negatives.empty();
  if (!feedback && !question.diffuse) return Gather(space, question, options, search);

  const std::size_t nodes = std::clamp(kNodesPerHit * options.k, kFewestNodes, kMostNodes);
  SearchOptions wider = options;
  // The positives' neighbourhoods overlap, so each must be wider than its share.
  wider.k = std::max(options.k, static_cast<std::size_t>(static_cast<double>(nodes) /
                                                         std::sqrt(question.positives.size())));
  WEFT_ASSIGN_OR_RETURN(Ranking ranking, Gather(space, question, wider, search));
  std::vector<Ranking::Hit>& hits = ranking.hits;
  if (feedback) {
    for (Ranking::Hit& hit : hits) {
      const float* row = hit.neighbour.entry.row;
      hit.score = (kNegativeWeight * LogDistance(space, question.negatives, row)) -
                  LogDistance(space, question.positives, row);
    }
    SortByScore(hits);
  }
  if (question.diffuse) {
    // Nothing reaches the hits that are left out of the graph.
    for (Ranking::Hit& hit : hits) hit.score = 0;
    ScoreByDiffusion(space, question, std::span(hits).first(std::min(hits.size(), nodes)));
    SortByScore(hits);
  }
  if (!options.group_by.empty()) KeepBestOfEachGroup(options.group_by, hits);
  hits.resize(std::min(hits.size(), options.k));
  return ranking;
}

}  // namespace weft
