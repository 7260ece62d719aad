#include "server/collection/shard_search.h"

#include <algorithm>
#include <deque>
#include <limits>
#include <utility>

#include <absl/container/flat_hash_set.h>

namespace weft {
namespace {

using Candidate = SketchSearch::Candidate;

// One search.
class Search {
 public:
  Search(SketchSearch& store, const ModelSpace& space, const Sketcher& sketcher,
         const Signature& query, const SearchOptions& options)
      : store_(store),
        space_(space),
        bounds_(sketcher.bounds()),
        query_(query),
        sketch_(sketcher.Of(query.data())),
        options_(options),
        found_(options) {}

  absl::StatusOr<SearchResult> Run() && {
    if (sketch_) WEFT_RETURN_IF_ERROR(SearchGraphs());
    const bool exact = options_.exact || !sketch_ || found_.size() < options_.k;
    if (exact) {
      WEFT_ASSIGN_OR_RETURN(auto candidates,
                            store_.Within(sketch_.value_or(Sketch()), Reach(), options_.filter));
      WEFT_RETURN_IF_ERROR(Score(std::move(candidates)));
    }
    return SearchResult{.hits = std::move(found_).Sorted(), .exact = exact, .owner = held_};
  }

 private:
  struct Held {
    Item item;
    Signature row;
  };

  // No item whose sketch is farther than this can be a hit.
  double Reach() const {
    return bounds_ && sketch_ ? Sketcher::Reach(found_.limit())
                              : std::numeric_limits<double>::infinity();
  }

  // Asks for more, twice at most, while even the farthest sketch that it got could have been a hit.
  // Sketches that are no bounds follow the divergence less closely, so more of them are taken.
  absl::Status SearchGraphs() {
    std::size_t count = bounds_ ? 80 + (2 * options_.k) : 300 + (6 * options_.k);
    for (int tries = bounds_ && !options_.exact ? 3 : 1; tries > 0; --tries, count *= 4) {
      WEFT_ASSIGN_OR_RETURN(auto candidates, store_.Nearest(*sketch_, count, options_.filter));
      if (candidates.size() < count) return Score(std::move(candidates));
      const double farthest = std::ranges::max(candidates, {}, &Candidate::distance).distance;
      WEFT_RETURN_IF_ERROR(Score(std::move(candidates)));
      if (farthest > Reach()) break;
    }
    return absl::OkStatus();
  }

  // Reads the candidates' signatures, nearest sketch first, until the rest are out of reach. The
  // batches start small, since each one shortens the reach.
  absl::Status Score(std::vector<Candidate> waiting) {
    constexpr std::size_t kLargestBatch = 4096;
    std::erase_if(waiting, [&](const Candidate& one) { return !seen_.insert(one.id).second; });
    std::ranges::sort(waiting, std::greater(), &Candidate::distance);
    const auto next_is_in_reach = [&] {
      return !waiting.empty() && waiting.back().distance <= Reach();
    };
    for (std::size_t batch = 20 + (2 * options_.k); next_is_in_reach(); batch *= 4) {
      batch = std::min(batch, kLargestBatch);
      std::vector<std::string> ids;
      for (; next_is_in_reach() && ids.size() < batch; waiting.pop_back())
        ids.push_back(std::move(waiting.back().id));
      WEFT_ASSIGN_OR_RETURN(std::vector<ItemRecord> records, store_.Read(ids));
      for (ItemRecord& record : records) WEFT_RETURN_IF_ERROR(Offer(std::move(record)));
    }
    return absl::OkStatus();
  }

  absl::Status Offer(ItemRecord record) {
    if (!options_.filter.Accepts(record.item)) return absl::OkStatus();
    WEFT_ASSIGN_OR_RETURN(Signature row, space_.FromParameters(record.parameters));
    const double divergence = space_.Divergence(query_.data(), row.data());
    const Held& held =
        held_->emplace_back(Held{.item = std::move(record.item), .row = std::move(row)});
    if (!found_.Offer(
            {.entry = {.item = &held.item, .row = held.row.data()}, .divergence = divergence}))
      held_->pop_back();
    return absl::OkStatus();
  }

  SketchSearch& store_;
  const ModelSpace& space_;
  bool bounds_;
  const Signature& query_;
  std::optional<Sketch> sketch_;
  const SearchOptions& options_;
  TopK found_;
  absl::flat_hash_set<std::string> seen_;
  std::shared_ptr<std::deque<Held>> held_ = std::make_shared<std::deque<Held>>();
};

}  // namespace

absl::StatusOr<std::optional<SearchResult>> ShardSearch::Nearest(
    const SketchTables& tables, const Signature& query, const SearchOptions& options) const {
  std::optional<SearchResult> result;
  const auto search = [&](SketchSearch& store) -> absl::Status {
    if (store.basis().number == 0) return absl::OkStatus();
    WEFT_ASSIGN_OR_RETURN(const auto sketcher, SketcherOf(store.basis()));
    WEFT_ASSIGN_OR_RETURN(result, Search(store, space_, *sketcher, query, options).Run());
    return absl::OkStatus();
  };
  WEFT_RETURN_IF_ERROR(tables.Search(search));
  return result;
}

std::size_t ShardSearch::sample_size() const {
  return space_.has_surrogates() ? Sketcher::kSample : 0;
}

absl::StatusOr<Sketching::NewBasis> ShardSearch::Fit(std::span<const ItemRecord> sample) const {
  std::vector<Signature> signatures(sample.size());
  std::vector<const float*> rows(sample.size());
  for (std::size_t i = 0; i < sample.size(); ++i) {
    WEFT_ASSIGN_OR_RETURN(signatures[i], space_.FromParameters(sample[i].parameters));
    rows[i] = signatures[i].data();
  }
  const std::shared_ptr<const Sketcher> sketcher = Sketcher::Fit(space_, rows);
  return NewBasis{.bytes = sketcher->ToBytes(), .dimension = sketcher->size()};
}

absl::StatusOr<std::optional<StoredSketch>> ShardSearch::SketchOf(const ItemWrite& write,
                                                                  const StoredBasis& basis) const {
  WEFT_ASSIGN_OR_RETURN(const auto sketcher, SketcherOf(basis));
  if (!write.row.empty()) return sketcher->Of(write.row.data());
  WEFT_ASSIGN_OR_RETURN(const Signature row, space_.FromParameters(write.record.parameters));
  return sketcher->Of(row.data());
}

absl::StatusOr<std::shared_ptr<const Sketcher>> ShardSearch::SketcherOf(
    const StoredBasis& basis) const {
  if (const MutexLock lock(mutex_); sketchers_.contains(basis.number))
    return sketchers_[basis.number];
  WEFT_ASSIGN_OR_RETURN(const std::string bytes, basis.read());
  const std::shared_ptr<const Sketcher> sketcher = Sketcher::FromBytes(space_, bytes);
  if (sketcher == nullptr) return DataLoss("the basis of the collection's sketches is damaged");
  const MutexLock lock(mutex_);
  return sketchers_[basis.number] = sketcher;
}

}  // namespace weft
