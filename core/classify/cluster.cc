#include "core/classify/cluster.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <tuple>

#include "core/random.h"

namespace weft {
namespace {

// A caller may ask for at most this many clusters.
constexpr int kMaxClusters = 1000;
// K-means finds only a local optimum, so the best of several starts is kept.
constexpr int kStarts = 4;
// Lloyd's iteration stops here if the assignment has not settled.
constexpr int kIterations = 20;
// A barycentre is taken of at most this many items, which bounds its cost.
constexpr std::size_t kMostInCentre = 256;
// Centres are fitted to at most this many items, and then all items are assigned to them.
constexpr std::size_t kMostToFit = 20000;

// Records the nearest centre to each entry, among those offered so far.
struct Assignment {
  explicit Assignment(std::size_t count)
      : centre(count), divergence(count, std::numeric_limits<double>::infinity()) {}

  absl::Status Offer(const ModelSpace& space, std::span<const IndexEntry> entries,
                     std::span<const Signature> centres, Progress& progress) {
    return progress.Within().ForEach("", entries.size(), [&](std::size_t i) {
      for (int c = 0; c < std::ssize(centres); ++c) {
        const double found = space.Divergence(entries[i].row, centres[c].data());
        if (found < divergence[i]) std::tie(divergence[i], centre[i]) = std::pair(found, c);
      }
    });
  }

  // Sums the roots of the divergences, since a Jeffrey divergence has such long tails that a few
  // odd items would otherwise decide alone.
  double Cost() const {
    return std::accumulate(divergence.begin(), divergence.end(), 0.0,
                           [](double sum, double value) { return sum + std::sqrt(value); });
  }

  std::vector<int> centre;
  std::vector<double> divergence;
};

// Each starting centre is the best of this many candidates, as in greedy k-means++.
constexpr int kDrawsPerCentre = 4;

// Each new centre is the best of a few items, drawn in proportion to their distance from the
// others.
absl::StatusOr<std::vector<Signature>> Seeds(const ModelSpace& space,
                                             std::span<const IndexEntry> entries, int count,
                                             Random& random, Progress& progress) {
  std::vector<Signature> centres;
  Assignment assigned(entries.size());
  while (std::ssize(centres) < count && assigned.Cost() > 0) {
    Assignment best = assigned;
    Signature chosen;
    for (int draw = 0; draw < kDrawsPerCentre; ++draw) {
      std::size_t index = centres.empty() ? random.Below(static_cast<int>(entries.size())) : 0;
      for (double left = centres.empty() ? 0 : random.Uniform() * assigned.Cost();
           !centres.empty() && index + 1 < entries.size(); ++index) {
        left -= std::sqrt(assigned.divergence[index]);
        if (left <= 0) break;
      }
      const Signature candidate(entries[index].row, entries[index].row + space.row_size());
      Assignment trial = assigned;
      WEFT_RETURN_IF_ERROR(trial.Offer(space, entries, {&candidate, 1}, progress));
      if (chosen.empty() || trial.Cost() < best.Cost())
        std::tie(best, chosen) = std::pair(trial, candidate);
    }
    assigned = best;
    centres.push_back(chosen);
  }
  return centres;
}

// Improves `centres` by Lloyd's iteration, and returns the cost of the last assignment.
absl::StatusOr<double> Refine(const ModelSpace& space, std::span<const IndexEntry> entries,
                              std::vector<Signature>& centres, Progress& progress) {
  Assignment last(entries.size());
  for (int iteration = 0; iteration < kIterations; ++iteration) {
    Assignment next(entries.size());
    WEFT_RETURN_IF_ERROR(next.Offer(space, entries, centres, progress));
    const bool settled = iteration > 0 && next.centre == last.centre;
    last = next;
    if (settled) break;
    std::vector<std::vector<IndexEntry>> groups(centres.size());
    for (std::size_t i = 0; i < entries.size(); ++i) groups[last.centre[i]].push_back(entries[i]);
    WEFT_RETURN_IF_ERROR(progress.Within().ForEach("", groups.size(), [&](std::size_t c) {
      if (!groups[c].empty()) centres[c] = CentreOf(space, groups[c]).value_or(centres[c]);
    }));
  }
  return last.Cost();
}

// Returns up to `most` of `entries`, at even steps.
std::vector<IndexEntry> Spread(std::span<const IndexEntry> entries, std::size_t most) {
  std::vector<IndexEntry> chosen(std::min(entries.size(), most));
  for (std::size_t i = 0; i < chosen.size(); ++i)
    chosen[i] = entries[i * entries.size() / chosen.size()];
  return chosen;
}

}  // namespace

absl::StatusOr<Signature> CentreOf(const ModelSpace& space, std::span<const IndexEntry> entries) {
  std::vector<const float*> rows;
  for (const IndexEntry& entry : Spread(entries, kMostInCentre)) rows.push_back(entry.row);
  return space.Barycentre(rows, Side::kSymmetric);
}

absl::StatusOr<std::vector<Cluster>> KMeans(const ModelSpace& space,
                                            std::span<const IndexEntry> entries, int count,
                                            std::uint64_t seed, Progress& progress) {
  if (count < 1 || count > kMaxClusters || count > std::ssize(entries)) {
    return InvalidArgument(
        "{} groups were asked for; there can be from 1 to {}, and there are {} items", count,
        kMaxClusters, entries.size());
  }
  WEFT_RETURN_IF_ERROR(CentreOf(space, entries.first(1)).status());
  const std::vector<IndexEntry> sample = Spread(entries, kMostToFit);
  std::vector<Signature> best;
  double least = std::numeric_limits<double>::infinity();
  progress.Begin("clustering", kStarts);
  for (int start = 0; start < kStarts; ++start, progress.Advance()) {
    Random random(seed, start);
    WEFT_ASSIGN_OR_RETURN(std::vector<Signature> centres,
                          Seeds(space, sample, count, random, progress));
    WEFT_ASSIGN_OR_RETURN(const double cost, Refine(space, sample, centres, progress));
    if (cost < least) std::tie(least, best) = std::pair(cost, centres);
  }
  Assignment assigned(entries.size());
  WEFT_RETURN_IF_ERROR(assigned.Offer(space, entries, best, progress));
  std::vector<Cluster> clusters(best.size());
  for (std::size_t i = 0; i < entries.size(); ++i)
    clusters[assigned.centre[i]].members.push_back({entries[i], assigned.divergence[i]});
  std::erase_if(clusters, [](const Cluster& cluster) { return cluster.members.empty(); });
  for (Cluster& cluster : clusters) {
    std::ranges::sort(cluster.members, {}, [](const Neighbour& member) {
      return std::tie(member.divergence, member.entry.item->id);
    });
  }
  std::ranges::sort(clusters, {}, [](const Cluster& cluster) {
    return std::pair(-std::ssize(cluster.members), cluster.members[0].entry.item->id);
  });
  return clusters;
}

}  // namespace weft
