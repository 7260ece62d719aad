#include "server/store/postgres/items.h"

#include <array>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <oneapi/tbb/task_arena.h>

#include "server/store/codec.h"
#include "server/store/index_loading.h"
#include "server/store/postgres/filters.h"
#include "server/store/postgres/search.h"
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

std::string PageOf(const Tables& tables, const std::string& condition) {
  return fmt::format("SELECT id, record FROM {} WHERE id > $1::bytea AND {} ORDER BY id LIMIT $2",
                     tables.items(), condition);
}

}  // namespace

Items::Items(std::shared_ptr<Pool> pool, int generation, CollectionInfo info,
             SignatureFamily family)
    : pool_(std::move(pool)),
      info_(std::move(info)),
      family_(std::move(family)),
      tables_(info_.name, generation, &family_.space()) {}

CollectionInfo Items::info() const {
  const std::scoped_lock lock(info_mutex_);
  return info_;
}

SignatureFamily Items::family() const {
  const std::scoped_lock lock(info_mutex_);
  return family_;
}

absl::Status Items::Refresh(std::string_view record) {
  WEFT_ASSIGN_OR_RETURN(const CollectionRecord stored, DecodeCollection(tables_.name(), record));
  const std::scoped_lock lock(info_mutex_);
  return Settlement::Of(stored.info).ApplyTo(info_, family_).status();
}

absl::Status Items::Settle(const Settlement& settlement) {
  CollectionRecord record{.info = info()};
  SignatureFamily settled = family();
  WEFT_ASSIGN_OR_RETURN(const bool news, settlement.ApplyTo(record.info, settled));
  if (!news) return absl::OkStatus();
  const auto settle = [&](Session& session) -> absl::Status {
    WEFT_ASSIGN_OR_RETURN(
        const Rows rows,
        session.Query("SELECT record FROM weft.collections WHERE generation = $1 FOR NO KEY UPDATE",
                      {tables_.generation()}));
    if (rows.size() == 0) return NoSuchCollection(tables_.name());
    WEFT_RETURN_IF_ERROR(Refresh(rows.Bytes(0, 0)));
    record.info = info();
    settled = family();
    WEFT_RETURN_IF_ERROR(settlement.ApplyTo(record.info, settled).status());
    WEFT_RETURN_IF_ERROR(
        session.Run("UPDATE weft.collections SET record = $2 WHERE generation = $1",
                    {tables_.generation(), Parameter::Bytes(Encode(record))}));
    return session.Run("CALL weft.label_parts($1)", {tables_.generation()});
  };
  WEFT_RETURN_IF_ERROR(pool_->Transact(settle));
  return Refresh(Encode(record));
}

absl::StatusOr<std::size_t> Items::Count() const {
  WEFT_ASSIGN_OR_RETURN(const Rows rows, pool_->Query("SELECT count(*) FROM " + tables_.items()));
  return rows.Integer(0, 0);
}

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
    const std::size_t at_once = info().keep_originals ? 4 : 100;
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
                                        .framing = std::string(rows.Bytes(row, 2))});
        bytes += (whole.record.parameters.size() * sizeof(float)) + whole.thumbnail.size() +
                 whole.original.size() + whole.framing.size();
      }
    }
    return page;
  });
}

std::vector<absl::Status> Items::Write(std::vector<ItemWrite> writes) {
  return WriteItems(*pool_, tables_, std::move(writes));
}

absl::StatusOr<std::string> Items::GetExtra(const char* kind, std::string_view name) const {
  return Transact(*pool_, [&](Session& session) { return tables_.GetExtra(session, kind, name); });
}

absl::Status Items::PutExtra(const char* kind, std::string_view name, std::string_view value) {
  WEFT_RETURN_IF_ERROR(CheckIdLength(name));
  return pool_->Transact([&](Session& session) {
    const absl::Status locked = tables_.LockForWriting(session).status();
    return locked.ok() ? tables_.PutExtra(session, kind, name, value) : locked;
  });
}

absl::StatusOr<std::optional<SceneRecord>> Items::GetScene(std::string_view id) const {
  WEFT_ASSIGN_OR_RETURN(const std::string bytes, GetExtra("scene", id));
  if (bytes.empty()) return std::optional<SceneRecord>();
  return DecodeScene(id, bytes);
}

absl::StatusOr<std::vector<SceneRecord>> Items::ListScenes(std::string_view after,
                                                           std::size_t limit) const {
  WEFT_ASSIGN_OR_RETURN(
      const Rows rows,
      pool_->Query("SELECT name, value FROM weft.extras WHERE generation = $1 AND kind = 'scene' "
                   "AND name > $2 ORDER BY name LIMIT $3",
                   {tables_.generation(), Parameter::Bytes(after), Parameter::Number(limit)}));
  std::vector<SceneRecord> scenes(rows.size());
  for (int row = 0; row < rows.size(); ++row) {
    WEFT_ASSIGN_OR_RETURN(scenes[row], DecodeScene(rows.Bytes(row, 0), rows.Bytes(row, 1)));
  }
  return scenes;
}

absl::StatusOr<std::shared_ptr<void>> Items::LockScene(const std::string& id) {
  WEFT_ASSIGN_OR_RETURN(std::shared_ptr<Session> session, pool_->Dedicated());
  // No id has a NUL, so no item has this key.
  WEFT_RETURN_IF_ERROR(session->Run("SELECT pg_advisory_lock($1::bigint)",
                                    {Parameter::Number(tables_.LockKeyOf(id + '\0'))}));
  return session;
}

absl::Status Items::PutScene(const SceneRecord& scene) {
  return PutExtra("scene", scene.id, Encode(scene));
}

// The shards commit before the coordinator, so after a failure the scene is there to remove again.
absl::StatusOr<std::size_t> Items::RemoveScene(std::string_view id,
                                               const std::string& receipt_key) {
  return Transact(*pool_, [&](Session& session) -> absl::StatusOr<std::size_t> {
    WEFT_ASSIGN_OR_RETURN(const Bases bases, tables_.LockForWriting(session, true));
    WEFT_ASSIGN_OR_RETURN(
        const Rows rows,
        session.Query(
            fmt::format(
                "SELECT id FROM {} WHERE id >= $1::bytea AND id < $2::bytea AND scene = $3::bytea",
                tables_.items()),
            {Parameter::Bytes(std::string(id) + '#'), Parameter::Bytes(std::string(id) + '$'),
             Parameter::Bytes(id)}));
    std::vector<std::string> ids(rows.size());
    for (int row = 0; row < rows.size(); ++row) ids[row] = rows.Bytes(row, 0);
    for (const std::string& table : tables_.AllOf(bases))
      WEFT_RETURN_IF_ERROR(Tables::Delete(session, table, ids));
    WEFT_RETURN_IF_ERROR(session.Run(
        "DELETE FROM weft.extras WHERE generation = $1 AND kind = 'scene' AND name = $2",
        {tables_.generation(), Parameter::Bytes(id)}));
    WEFT_RETURN_IF_ERROR(tables_.AddToRevision(session, std::max<std::size_t>(ids.size(), 1)));
    WEFT_RETURN_IF_ERROR(
        AddReceipt(session, {.key = receipt_key, .answer = std::to_string(ids.size())}));
    return ids.size();
  });
}

absl::StatusOr<std::string> Items::GetDerived(std::string_view name) const {
  return GetExtra("derived", name);
}
absl::Status Items::PutDerived(std::string_view name, std::string_view data) {
  return PutExtra("derived", name, data);
}

absl::StatusOr<SearchResult> Items::Nearest(const Signature& query,
                                            const SearchOptions& options) const {
  int basis = 0;
  const auto search = [&](Session& session) -> absl::StatusOr<SearchResult> {
    WEFT_ASSIGN_OR_RETURN(const Bases bases, tables_.ReadBases(session));
    basis = bases.current;
    return basis == 0 ? SearchResult() : SearchSketches(session, tables_, basis, query, options);
  };
  absl::StatusOr<SearchResult> result = Transact(*pool_, search);
  // The table may have made way for a newer one just then.
  if (absl::IsNotFound(result.status())) result = Transact(*pool_, search);
  if (!result.ok() || basis != 0) return result;
  WEFT_ASSIGN_OR_RETURN(const IndexSnapshot snapshot, Snapshot());
  return snapshot.Nearest(query.data(), options);
}

absl::StatusOr<IndexSnapshot> Items::Snapshot() const {
  tables_.PayRevision(*pool_);
  // Read before the items are, so that a snapshot holds at least the writes that it counts.
  WEFT_ASSIGN_OR_RETURN(
      const Rows rows,
      pool_->Query("SELECT weft.revision(generation) FROM weft.collections WHERE generation = $1",
                   {tables_.generation()}));
  if (rows.size() == 0) return NoSuchCollection(tables_.name());
  const std::uint64_t revision = rows.Integer(0, 0);
  const std::scoped_lock lock(snapshot_mutex_);
  if (snapshot_ && snapshot_->revision() >= revision) return *snapshot_;
  snapshot_.reset();
  Index index(tables_.space());
  // While it waits for the workers, this thread must not take up a search that needs its lock.
  WEFT_RETURN_IF_ERROR(tbb::this_task_arena::isolate([&] {
    absl::Status loaded = LoadAll(*this, index);
    index.Apply({}, revision);
    if (loaded.ok()) index.Maintain(true);
    return loaded;
  }));
  return snapshot_.emplace(index.Snapshot());
}

}  // namespace weft::postgres
