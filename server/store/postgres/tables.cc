#include "server/store/postgres/tables.h"

#include <algorithm>

#include <absl/random/random.h>
#include <fmt/format.h>
#include <xxhash.h>

#include "server/store/codec.h"
#include "server/store/postgres/filters.h"

namespace weft::postgres {

std::string VectorText(const Sketch& sketch) { return fmt::format("[{}]", fmt::join(sketch, ",")); }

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
                                    std::span<const ItemRecord> records) const {
  if (basis == 0 || records.empty()) return absl::OkStatus();
  WEFT_ASSIGN_OR_RETURN(const auto sketcher, SketcherOf(session, basis));
  std::vector<std::string> ids, vectors;
  FilterColumns columns;
  for (const ItemRecord& record : records) {
    WEFT_ASSIGN_OR_RETURN(const Signature row, space_->FromParameters(record.parameters));
    const std::optional<Sketch> sketch = sketcher->Of(row.data());
    ids.push_back(record.item.id);
    vectors.push_back(sketch ? VectorText(*sketch) : "");
    columns.Add(record.item);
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

absl::Status Tables::AddToRevision(Session& session, std::size_t writes) const {
  thread_local absl::InsecureBitGen random;
  return session.Run(
      "INSERT INTO weft.revisions AS old VALUES ($1, $2, $3) ON CONFLICT (generation, slot) DO "
      "UPDATE SET writes = old.writes + excluded.writes",
      {generation(), Parameter::Number(absl::Uniform(random, 0, 64)), Parameter::Number(writes)});
}

void Tables::PayRevision(Pool& pool) const {
  if (owes_revision_.exchange(false) &&
      !pool.Transact([&](Session& session) { return AddToRevision(session, 1); }).ok())
    OweRevision();
}

absl::StatusOr<std::shared_ptr<const Sketcher>> Tables::SketcherOf(Session& session,
                                                                   int basis) const {
  if (const std::scoped_lock lock(mutex_); sketchers_.contains(basis)) return sketchers_[basis];
  WEFT_ASSIGN_OR_RETURN(const std::string bytes, GetExtra(session, "basis", std::to_string(basis)));
  const std::shared_ptr<const Sketcher> sketcher = Sketcher::FromBytes(*space_, bytes);
  if (sketcher == nullptr) return DataLoss("the basis of the sketches of '{}' is damaged", name_);
  const std::scoped_lock lock(mutex_);
  return sketchers_[basis] = sketcher;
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
