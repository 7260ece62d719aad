#include "server/store/postgres/tables.h"

#include <algorithm>

#include <fmt/format.h>
#include <xxhash.h>

#include "server/store/codec.h"
#include "server/store/postgres/filters.h"

namespace weft::postgres {

std::string VectorText(const StoredSketch& sketch) {
  return fmt::format("[{}]", fmt::join(sketch, ","));
}

absl::Status AddReceipt(Session& session, const Receipt& receipt) {
  if (receipt.key.empty()) return absl::OkStatus();
  return session.Run("INSERT INTO weft.receipts VALUES ($1, $2)",
                     {Parameter::Bytes(receipt.key), Parameter::Bytes(receipt.answer)});
}

std::vector<std::string> Tables::AllOf(const Bases& bases) const {
  std::vector all{items(), attachments()};
  for (const int basis : {bases.current, bases.next}) {
    if (basis != 0) all.push_back(sketches(basis));
  }
  return all;
}

absl::StatusOr<Bases> Tables::ReadBases(Session& session) const {
  WEFT_ASSIGN_OR_RETURN(
      const Rows rows,
      session.Query("SELECT basis, next_basis FROM weft.collections WHERE generation = $1",
                    {generation()}));
  if (rows.size() == 0) return NoSuchCollection(name_);
  return Bases{.current = static_cast<int>(rows.Integer(0, 0)),
               .next = static_cast<int>(rows.Integer(0, 1))};
}

absl::StatusOr<Bases> Tables::LockForWriting(Session& session, bool alone) const {
  WEFT_RETURN_IF_ERROR(session.Run(alone ? "SELECT pg_advisory_xact_lock($1, $2)"
                                         : "SELECT pg_advisory_xact_lock_shared($1, $2)",
                                   {Parameter::Number(+kWrites), generation()}));
  return ReadBases(session);
}

std::int64_t Tables::LockKeyOf(std::string_view id) const {
  return static_cast<std::int64_t>(XXH3_64bits_withSeed(id.data(), id.size(), generation_));
}

absl::Status Tables::LockItems(Session& session, const std::vector<std::string>& ids) const {
  std::vector<std::int64_t> keys(ids.size());
  std::ranges::transform(ids, keys.begin(),
                         [this](const std::string& id) { return LockKeyOf(id); });
  std::ranges::sort(keys);  // So that two transactions cannot deadlock.
  return session.Run("SELECT pg_advisory_xact_lock(key) FROM unnest($1::bigint[]) AS key",
                     {Parameter::Text(fmt::format("{{{}}}", fmt::join(keys, ",")))});
}

absl::StatusOr<std::vector<ItemRecord>> Tables::RecordsOf(
    const absl::StatusOr<Rows>& ids_and_records) {
  WEFT_ASSIGN_OR_RETURN(const Rows rows, ids_and_records);
  std::vector<ItemRecord> records(rows.size());
  for (int i = 0; i < rows.size(); ++i) {
    WEFT_ASSIGN_OR_RETURN(records[i], DecodeItem(rows.Bytes(i, 0), rows.Bytes(i, 1)));
  }
  return records;
}

absl::StatusOr<std::vector<ItemRecord>> Tables::Read(Session& session,
                                                     const std::vector<std::string>& ids) const {
  return RecordsOf(session.Query(SelectByIds(), {Parameter::ByteStrings(ids)}));
}

absl::Status Tables::Delete(Session& session, const std::string& table,
                            const std::vector<std::string>& ids) {
  if (ids.empty()) return absl::OkStatus();
  return session.Run(fmt::format("DELETE FROM {} WHERE id = ANY($1::bytea[])", table),
                     {Parameter::ByteStrings(ids)});
}

absl::Status Tables::Drop(Session& session, const std::string& table) {
  return session.Run("CALL weft.drop_sharded($1)",
                     {Parameter::Text(table.substr(table.find('.') + 1))});
}

absl::Status Tables::InsertSketches(Session& session, int basis,
                                    std::span<const ItemWrite* const> writes,
                                    const Sketching& sketching) const {
  if (basis == 0 || writes.empty()) return absl::OkStatus();
  const StoredBasis stored = BasisOf(session, basis);
  std::vector<std::string> ids, vectors;
  FilterColumns columns;
  for (const ItemWrite* write : writes) {
    WEFT_ASSIGN_OR_RETURN(const std::optional<StoredSketch> sketch,
                          sketching.SketchOf(*write, stored));
    ids.push_back(write->record.item.id);
    vectors.push_back(sketch ? VectorText(*sketch) : "");
    columns.Add(write->record.item);
  }
  return session.Run(
      fmt::format("INSERT INTO {} SELECT id, nullif(sketch, '')::vector, tags::bigint[], "
                  "numbers::jsonb, nullif(bounds, '')::box "
                  "FROM unnest($1::bytea[], $2::text[], $3::text[], $4::text[], $5::text[]) AS "
                  "given (id, sketch, tags, numbers, bounds)",
                  sketches(basis)),
      {Parameter::ByteStrings(ids), Parameter::Texts(vectors), Parameter::Texts(columns.tags),
       Parameter::Texts(columns.numbers), Parameter::Texts(columns.bounds)});
}

StoredBasis Tables::BasisOf(Session& session, int number) const {
  return {.number = number, .read = [this, &session, number] {
            return GetExtra(session, "basis", std::to_string(number));
          }};
}

absl::StatusOr<std::string> Tables::GetExtra(Session& session, const char* kind,
                                             std::string_view name) const {
  WEFT_ASSIGN_OR_RETURN(
      const Rows rows,
      session.Query(
          "SELECT value FROM weft.extras WHERE generation = $1 AND kind = $2 AND name = $3",
          {generation(), Parameter::Text(kind), Parameter::Bytes(name)}));
  if (rows.size() > 0) return std::string(rows.Bytes(0, 0));
  WEFT_RETURN_IF_ERROR(ReadBases(session).status());
  return "";
}

absl::Status Tables::PutExtra(Session& session, const char* kind, std::string_view name,
                              std::string_view value) const {
  return session.Run(
      "INSERT INTO weft.extras VALUES ($1, $2, $3, $4) ON CONFLICT (generation, kind, name) DO "
      "UPDATE SET value = excluded.value",
      {generation(), Parameter::Text(kind), Parameter::Bytes(name), Parameter::Bytes(value)});
}

}  // namespace weft::postgres
