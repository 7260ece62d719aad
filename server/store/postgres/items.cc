#include "server/store/postgres/items.h"

#include <array>
#include <utility>

#include <absl/container/flat_hash_map.h>

#include "server/store/postgres/changes.h"
#include "server/store/postgres/filters.h"
#include "server/store/postgres/refit.h"
#include "server/store/postgres/sketch_search.h"
#include "server/store/postgres/writes.h"

namespace weft::postgres {
namespace {

// Runs `work`, which gives a StatusOr, in a transaction.
template <typename Work>
auto Transact(Pool& pool, Work work) -> decltype(work(std::declval<Session&>())) {
  decltype(work(std::declval<Session&>())) result;
  WEFT_RETURN_IF_ERROR(
      pool.Transact([&](Session& session) { return (result = work(session)).status(); }));
  return result;
}

const char* NameOf(Extra kind) { return kind == Extra::kScene ? "scene" : "derived"; }

std::string PageOf(const Tables& tables, const std::string& condition) {
  return fmt::format("SELECT id, record FROM {} WHERE id > $1::bytea AND {} ORDER BY id LIMIT $2",
                     tables.items(), condition);
}

}  // namespace

absl::StatusOr<std::map<std::string, std::size_t>> Items::CountLabels() const {
  WEFT_ASSIGN_OR_RETURN(
      const Rows rows,
      pool_->Query(fmt::format("SELECT label, count(*) FROM {} GROUP BY label", tables_.items())));
  std::map<std::string, std::size_t> counts;
  for (int row = 0; row < rows.size(); ++row)
    counts.emplace(rows.Bytes(row, 0), rows.Integer(row, 1));
  return counts;
}

absl::StatusOr<std::vector<std::optional<ItemRecord>>> Items::GetMany(
    std::span<const std::string> ids) const {
  WEFT_ASSIGN_OR_RETURN(
      const std::vector<ItemRecord> found,
      Tables::RecordsOf(
          pool_->Query(tables_.SelectByIds(), {Parameter::ByteStrings({ids.begin(), ids.end()})})));
  absl::flat_hash_map<std::string_view, const ItemRecord*> by_id;
  for (const ItemRecord& record : found) by_id[record.item.id] = &record;
  std::vector<std::optional<ItemRecord>> records(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    if (const ItemRecord* record = by_id[ids[i]]) records[i] = *record;
  }
  return records;
}

absl::StatusOr<std::string> Items::GetAttachment(std::string_view id, Attachment which) const {
  const char* column = std::array{"thumbnail", "original", "framing"}.at(static_cast<int>(which));
  WEFT_ASSIGN_OR_RETURN(const Rows rows,
                        pool_->Query(fmt::format("SELECT {} FROM {} WHERE id = $1::bytea", column,
                                                 tables_.attachments()),
                                     {Parameter::Bytes(id)}));
  return std::string(rows.size() == 0 ? "" : rows.Bytes(0, 0));
}

absl::StatusOr<std::vector<ItemRecord>> Items::List(std::string_view after, std::size_t limit,
                                                    const Filter& filter) const {
  std::vector<ItemRecord> accepted;
  std::vector parameters{Parameter::Bytes(after), Parameter::Number(limit)};
  const std::string sql = PageOf(tables_, ConditionOf(filter, parameters));
  for (bool more = true; more && accepted.size() < limit;) {
    WEFT_ASSIGN_OR_RETURN(std::vector<ItemRecord> page,
                          Tables::RecordsOf(pool_->Query(sql, parameters)));
    more = page.size() == limit;
    if (more) parameters[0] = Parameter::Bytes(page.back().item.id);
    for (ItemRecord& record : page) {
      if (accepted.size() < limit && filter.Accepts(record.item))
        accepted.push_back(std::move(record));
    }
  }
  return accepted;
}

// A transaction sees each shard as it was at one moment.
absl::StatusOr<std::vector<ItemWrite>> Items::ListWhole(std::string_view after,
                                                        PageSize size) const {
  return Transact(*pool_, [&](Session& session) -> absl::StatusOr<std::vector<ItemWrite>> {
    WEFT_ASSIGN_OR_RETURN(
        std::vector<ItemRecord> records,
        Tables::RecordsOf(session.Query(PageOf(tables_, "true"),
                                        {Parameter::Bytes(after), Parameter::Number(size.items)})));
    // An original may have 256 MiB, and one result must stay well under a gigabyte or two.
    const std::size_t at_once = keeps_originals_ ? 4 : 100;
    std::vector<ItemWrite> page;
    for (std::size_t bytes = 0; page.size() < records.size() && bytes < size.bytes;) {
      std::vector<std::string> ids;
      for (std::size_t i = page.size(); i < std::min(records.size(), page.size() + at_once); ++i)
        ids.push_back(records[i].item.id);
      WEFT_ASSIGN_OR_RETURN(const Rows rows,
                            session.Query(fmt::format("SELECT thumbnail, original, framing FROM {} "
                                                      "WHERE id = ANY($1::bytea[]) ORDER BY id",
                                                      tables_.attachments()),
                                          {Parameter::ByteStrings(ids)}));
      if (std::cmp_not_equal(rows.size(), ids.size()))
        return DataLoss("an item near '{}' has lost its attachments", ids[0]);
      for (int row = 0; row < rows.size() && bytes < size.bytes; ++row) {
        const ItemWrite& whole =
            page.emplace_back(ItemWrite{.record = std::move(records[page.size()]),
                                        .thumbnail = std::string(rows.Bytes(row, 0)),
                                        .original = std::string(rows.Bytes(row, 1)),
                                        .encoded_region = std::string(rows.Bytes(row, 2))});
        bytes += (whole.record.parameters.size() * sizeof(float)) + whole.thumbnail.size() +
                 whole.original.size() + whole.encoded_region.size();
      }
    }
    return page;
  });
}

std::vector<absl::Status> Items::Write(std::span<const ItemWrite> writes,
                                       const Sketching& sketching) {
  return WriteItems(*pool_, tables_, writes, sketching);
}

absl::StatusOr<Changes> Items::ChangesSince(const Revision& since) const {
  return ReadChanges(*pool_, tables_, since);
}

absl::StatusOr<std::string> Items::GetExtra(Extra kind, std::string_view name) const {
  return Transact(*pool_,
                  [&](Session& session) { return tables_.GetExtra(session, NameOf(kind), name); });
}

absl::StatusOr<std::map<std::string, std::string>> Items::ListExtras(Extra kind,
                                                                     std::string_view after,
                                                                     std::size_t limit) const {
  return Transact(
      *pool_, [&](Session& session) -> absl::StatusOr<std::map<std::string, std::string>> {
        WEFT_ASSIGN_OR_RETURN(
            const Rows rows,
            session.Query("SELECT name, value FROM weft.extras WHERE generation = $1 AND kind = $2 "
                          "AND name > $3 ORDER BY name LIMIT $4",
                          {tables_.generation(), Parameter::Text(NameOf(kind)),
                           Parameter::Bytes(after), Parameter::Number(limit)}));
        if (rows.size() == 0) WEFT_RETURN_IF_ERROR(tables_.ReadBases(session).status());
        std::map<std::string, std::string> extras;
        for (int row = 0; row < rows.size(); ++row)
          extras.emplace(rows.Bytes(row, 0), rows.Bytes(row, 1));
        return extras;
      });
}

absl::Status Items::PutExtra(Extra kind, std::string_view name, std::string_view value) {
  WEFT_RETURN_IF_ERROR(CheckIdLength(name));
  return pool_->Transact([&](Session& session) {
    const absl::Status locked = tables_.LockForWriting(session).status();
    return locked.ok() ? tables_.PutExtra(session, NameOf(kind), name, value) : locked;
  });
}

absl::StatusOr<std::shared_ptr<void>> Items::LockScene(const std::string& id) {
  WEFT_ASSIGN_OR_RETURN(std::shared_ptr<Session> session, pool_->Dedicated());
  // No id has a NUL, so no item has this key.
  WEFT_RETURN_IF_ERROR(session->Run("SELECT pg_advisory_lock($1::bigint)",
                                    {Parameter::Number(tables_.LockKeyOf(id + '\0'))}));
  WEFT_RETURN_IF_ERROR(tables_.ReadBases(*session).status());
  return session;
}

// The shards commit before the coordinator, so after a failure the scene is there to remove again.
absl::StatusOr<std::vector<std::string>> Items::RemoveScene(std::string_view id,
                                                            const std::string& receipt_key) {
  auto removed =
      Transact(*pool_, [&](Session& session) -> absl::StatusOr<std::vector<std::string>> {
        WEFT_ASSIGN_OR_RETURN(const Bases bases, tables_.LockForWriting(session, true));
        WEFT_ASSIGN_OR_RETURN(
            const Rows rows,
            session.Query(fmt::format("SELECT id FROM {} WHERE id >= $1::bytea AND id < $2::bytea "
                                      "AND scene = $3::bytea",
                                      tables_.items()),
                          {Parameter::Bytes(std::string(id) + '#'),
                           Parameter::Bytes(std::string(id) + '$'), Parameter::Bytes(id)}));
        std::vector<std::string> ids(rows.size());
        for (int row = 0; row < rows.size(); ++row) ids[row] = rows.Bytes(row, 0);
        for (const std::string& table : tables_.AllOf(bases))
          WEFT_RETURN_IF_ERROR(Tables::Delete(session, table, ids));
        WEFT_RETURN_IF_ERROR(session.Run(
            "DELETE FROM weft.extras WHERE generation = $1 AND kind = 'scene' AND name = $2",
            {tables_.generation(), Parameter::Bytes(id)}));
        WEFT_RETURN_IF_ERROR(LogChanges(session, tables_, ids));
        WEFT_RETURN_IF_ERROR(
            AddReceipt(session, {.key = receipt_key, .answer = std::to_string(ids.size())}));
        return ids;
      });
  if (absl::IsUnavailable(removed.status())) LogUnknownChange(*pool_, tables_);
  return removed;
}

absl::Status Items::Search(const std::function<absl::Status(SketchSearch&)>& search) const {
  const auto attempt = [&](Session& session) -> absl::Status {
    WEFT_ASSIGN_OR_RETURN(const Bases bases, tables_.ReadBases(session));
    ShardSketchSearch shards(session, tables_, bases.current);
    return search(shards);
  };
  const absl::Status status = pool_->Transact(attempt);
  return absl::IsNotFound(status) ? pool_->Transact(attempt) : status;
}

absl::Status Items::Refit(const Sketching& sketching, const std::stop_token& stop) {
  return RefitSketches(*pool_, tables_, sketching, stop);
}

}  // namespace weft::postgres
