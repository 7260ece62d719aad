#include "server/store/postgres/sketch_search.h"

#include <cmath>

#include <fmt/format.h>

#include "server/store/postgres/filters.h"

namespace weft::postgres {

using Candidates = std::vector<SketchSearch::Candidate>;

absl::StatusOr<Candidates> ShardSketchSearch::Select(const char* sql,
                                                     std::vector<Parameter> parameters,
                                                     const Filter& filter) {
  const std::string accepted = ConditionOf(filter, parameters);
  WEFT_ASSIGN_OR_RETURN(
      const Rows rows,
      session_.Query(fmt::format(fmt::runtime(sql), tables_.sketches(basis_), accepted),
                     parameters));
  Candidates candidates(rows.size());
  for (int row = 0; row < rows.size(); ++row)
    candidates[row] = {.id = std::string(rows.Bytes(row, 0)), .distance = rows.Real(row, 1)};
  return candidates;
}

absl::StatusOr<Candidates> ShardSketchSearch::Nearest(const StoredSketch& query, std::size_t count,
                                                      const Filter& filter) {
  return Select(
      "(SELECT id, sketch <-> $1::vector FROM {0} WHERE {1} ORDER BY 2 LIMIT $2) "
      "UNION ALL SELECT id, 0 FROM {0} WHERE sketch IS NULL AND {1}",
      {Parameter::Text(VectorText(query)), Parameter::Number(count)}, filter);
}

absl::StatusOr<Candidates> ShardSketchSearch::Within(const StoredSketch& query, double reach,
                                                     const Filter& filter) {
  if (!std::isfinite(reach)) return Select("SELECT id, 0::float8 FROM {0} WHERE {1}", {}, filter);
  return Select(
      "SELECT id, sketch <-> $1::vector FROM {0} "
      "WHERE (sketch <-> $1::vector <= $2::float8 OR sketch IS NULL) AND {1}",
      {Parameter::Text(VectorText(query)), Parameter::Text(fmt::to_string(reach))}, filter);
}

}  // namespace weft::postgres
