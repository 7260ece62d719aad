#include "server/store/postgres/search.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <limits>
#include <utility>

#include <absl/container/flat_hash_set.h>
#include <fmt/format.h>

#include "server/store/postgres/filters.h"

namespace weft::postgres {
namespace {

class Search {
 public:
  Search(Session& session, const Tables& tables, int basis, const Sketcher& sketcher,
         const Signature& query, const SearchOptions& options)
      : session_(session),
        tables_(tables),
        table_(tables.sketches(basis)),
        bounds_(sketcher.bounds()),
        query_(query),
        sketch_(sketcher.Of(query.data())),
        options_(options),
        found_(options) {}

  absl::StatusOr<SearchResult> Run() && {
    if (sketch_) WEFT_RETURN_IF_ERROR(SearchGraphs());
    const bool exact = options_.exact || !sketch_ || found_.size() < options_.k;
    if (exact) WEFT_RETURN_IF_ERROR(Refine(WithinReach()));
    return SearchResult{.hits = std::move(found_).Sorted(), .exact = exact, .owner = held_};
  }

 private:
  struct Held {
    Item item;
    Signature row;
  };

  double Reach() const {
    return bounds_ && sketch_ ? Sketcher::Reach(found_.limit())
                              : std::numeric_limits<double>::infinity();
  }

  // Asks for more, twice at most, while even the farthest sketch that it got could have been a hit.
  absl::Status SearchGraphs() {
    std::size_t count = bounds_ ? 80 + (2 * options_.k) : 300 + (6 * options_.k);
    for (int tries = bounds_ && !options_.exact ? 3 : 1; tries > 0; --tries, count *= 4) {
      WEFT_ASSIGN_OR_RETURN(const Rows rows, FromGraphs(count));
      WEFT_RETURN_IF_ERROR(Refine(rows));
      double farthest = 0;
      for (int i = 0; i < rows.size(); ++i) farthest = std::max(farthest, rows.Real(i, 1));
      if (std::cmp_less(rows.size(), count) || farthest > Reach()) break;
    }
    return absl::OkStatus();
  }

  // Each gives ids, and the distances of their sketches. One without a sketch is at 0.
  absl::StatusOr<Rows> FromGraphs(std::size_t count) const {
    std::vector parameters{Parameter::Text(VectorText(*sketch_)), Parameter::Number(count)};
    const std::string accepted = ConditionOf(options_.filter, parameters);
    return session_.Query(
        fmt::format("(SELECT id, sketch <-> $1::vector FROM {0} WHERE {1} ORDER BY 2 LIMIT $2) "
                    "UNION ALL SELECT id, 0 FROM {0} WHERE sketch IS NULL AND {1}",
                    table_, accepted),
        parameters);
  }

  absl::StatusOr<Rows> WithinReach() const {
    std::vector<Parameter> parameters;
    if (!std::isfinite(Reach())) {
      return session_.Query(fmt::format("SELECT id, 0::float8 FROM {} WHERE {}", table_,
                                        ConditionOf(options_.filter, parameters)),
                            parameters);
    }
    parameters = {Parameter::Text(VectorText(*sketch_)), Parameter::Text(fmt::to_string(Reach()))};
    const std::string accepted = ConditionOf(options_.filter, parameters);
    return session_.Query(fmt::format("SELECT id, sketch <-> $1::vector FROM {} WHERE (sketch <-> "
                                      "$1::vector <= $2::float8 OR sketch IS NULL) AND {}",
                                      table_, accepted),
                          parameters);
  }

  // Reads the candidates' signatures, nearest sketch first, until the rest are out of reach.
  absl::Status Refine(const absl::StatusOr<Rows>& candidates) {
    WEFT_ASSIGN_OR_RETURN(const Rows rows, candidates);
    std::vector<std::pair<double, std::string_view>> waiting;
    for (int i = 0; i < rows.size(); ++i) {
      if (seen_.emplace(rows.Bytes(i, 0)).second)
        waiting.emplace_back(rows.Real(i, 1), rows.Bytes(i, 0));
    }
    std::ranges::sort(waiting, std::greater());
    for (std::size_t helping = 20 + (2 * options_.k);
         !waiting.empty() && waiting.back().first <= Reach();
         helping = std::min(4 * helping, kMostAtOnce)) {
      std::vector<std::string> ids;
      for (; !waiting.empty() && waiting.back().first <= Reach() &&
             ids.size() < std::min(helping, kMostAtOnce);
           waiting.pop_back())
        ids.emplace_back(waiting.back().second);
      WEFT_ASSIGN_OR_RETURN(std::vector<ItemRecord> records, tables_.Read(session_, ids));
      for (ItemRecord& record : records) WEFT_RETURN_IF_ERROR(Offer(std::move(record)));
    }
    return absl::OkStatus();
  }

  absl::Status Offer(ItemRecord record) {
    if (!options_.filter.Accepts(record.item)) return absl::OkStatus();
    WEFT_ASSIGN_OR_RETURN(Signature row, tables_.space().FromParameters(record.parameters));
    const double divergence = tables_.space().Divergence(query_.data(), row.data());

    const Held& held =
        held_->emplace_back(Held{.item = std::move(record.item), .row = std::move(row)});
    if (!found_.Offer(
            {.entry = {.item = &held.item, .row = held.row.data()}, .divergence = divergence}))
      held_->pop_back();
    return absl::OkStatus();
  }

  static constexpr std::size_t kMostAtOnce = 4096;

  Session& session_;
  const Tables& tables_;
  std::string table_;
  bool bounds_;
  const Signature& query_;
  std::optional<Sketch> sketch_;
  const SearchOptions& options_;
  TopK found_;
  absl::flat_hash_set<std::string> seen_;
  std::shared_ptr<std::deque<Held>> held_ = std::make_shared<std::deque<Held>>();
};

}  // namespace

absl::StatusOr<SearchResult> SearchSketches(Session& session, const Tables& tables, int basis,
                                            const Signature& query, const SearchOptions& options) {
  WEFT_ASSIGN_OR_RETURN(const auto sketcher, tables.SketcherOf(session, basis));
  return Search(session, tables, basis, *sketcher, query, options).Run();
}

}  // namespace weft::postgres
