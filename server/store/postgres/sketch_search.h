// Finding a search's candidates on the shards, by their sketches.
#pragma once

#include "server/store/postgres/tables.h"

namespace weft::postgres {

// It works within one transaction of `session`. Both references must outlive it.
class ShardSketchSearch : public SketchSearch {
 public:
  ShardSketchSearch(Session& session, const Tables& tables, int basis)
      : session_(session), tables_(tables), basis_(basis) {}

  StoredBasis basis() const override { return tables_.BasisOf(session_, basis_); }
  absl::StatusOr<std::vector<Candidate>> Nearest(const StoredSketch& query, std::size_t count,
                                                 const Filter& filter) override;
  absl::StatusOr<std::vector<Candidate>> Within(const StoredSketch& query, double reach,
                                                const Filter& filter) override;
  absl::StatusOr<std::vector<ItemRecord>> Read(const std::vector<std::string>& ids) override {
    return tables_.Read(session_, ids);
  }

 private:
  // `sql` has {0} for the table, and {1} for the filter's condition.
  absl::StatusOr<std::vector<Candidate>> Select(const char* sql, std::vector<Parameter> parameters,
                                                const Filter& filter);

  Session& session_;
  const Tables& tables_;
  int basis_;
};

}  // namespace weft::postgres
