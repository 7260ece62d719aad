#include "server/store/postgres/writes.h"

#include <algorithm>
#include <utility>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "server/store/codec.h"
#include "server/store/postgres/changes.h"
#include "server/store/postgres/filters.h"

namespace weft::postgres {
namespace {

// Each takes a lock, and a session has room for 64 on average.
constexpr std::size_t kWritesAtOnce = 64;
constexpr std::size_t kMaxIdBytes = 2000;

using Kind = ItemWrite::Kind;

// ON CONFLICT DO UPDATE does not reach through foreign partitions, so a row is deleted and
// inserted.
class Batch {
 public:
  void Add(const ItemWrite& write) {
    const std::string& id = ids_.emplace_back(write.record.item.id);
    if (write.record.version != kAbsent) old_items_.push_back(id);
    if (write.record.version != kAbsent && write.kind != Kind::kPutKeepingAttachments)
      old_attachments_.push_back(id);
    if (write.kind == Kind::kRemove) return;
    puts_.push_back(&write);
    if (write.kind == Kind::kPutKeepingAttachments) return;
    attached_.push_back(id);
    thumbnails_.push_back(write.thumbnail);
    originals_.push_back(write.original);
    encoded_regions_.push_back(write.encoded_region);
  }

  absl::Status Apply(Session& session, const Tables& tables, const Bases& bases,
                     const Sketching& sketching) const {
    for (const std::string& table : tables.AllOf(bases))
      WEFT_RETURN_IF_ERROR(Tables::Delete(
          session, table, table == tables.attachments() ? old_attachments_ : old_items_));
    if (!puts_.empty()) WEFT_RETURN_IF_ERROR(InsertItems(session, tables));
    if (!attached_.empty()) {
      WEFT_RETURN_IF_ERROR(session.Run(
          fmt::format("INSERT INTO {} SELECT * FROM unnest($1::bytea[], $2::bytea[], "
                      "$3::bytea[], $4::bytea[])",
                      tables.attachments()),
          {Parameter::ByteStrings(attached_), Parameter::ByteStrings(thumbnails_),
           Parameter::ByteStrings(originals_), Parameter::ByteStrings(encoded_regions_)}));
    }
    for (const int basis : {bases.current, bases.next})
      WEFT_RETURN_IF_ERROR(tables.InsertSketches(session, basis, puts_, sketching));
    return LogChanges(session, tables, ids_);
  }

 private:
  absl::Status InsertItems(Session& session, const Tables& tables) const {
    std::vector<std::string> ids, versions, encoded, labels, scenes;
    FilterColumns columns;
    for (const ItemWrite* put : puts_) {
      const ItemRecord& record = put->record;
      const ItemVersion version = NewVersion();
      ids.push_back(record.item.id);
      versions.push_back(std::to_string(static_cast<std::int64_t>(version)));
      encoded.push_back(Encode(record, version));
      labels.push_back(record.item.label);
      scenes.push_back(record.item.placement == nullptr ? "" : record.item.placement->scene);
      columns.Add(record.item);
    }
    return session.Run(
        fmt::format("INSERT INTO {} SELECT id, version::bigint, record, label, scene, "
                    "tags::bigint[], numbers::jsonb, nullif(bounds, '')::box "
                    "FROM unnest($1::bytea[], $2::text[], $3::bytea[], $4::bytea[], $5::bytea[], "
                    "$6::text[], $7::text[], $8::text[]) "
                    "AS given (id, version, record, label, scene, tags, numbers, bounds)",
                    tables.items()),
        {Parameter::ByteStrings(ids), Parameter::Texts(versions), Parameter::ByteStrings(encoded),
         Parameter::ByteStrings(labels), Parameter::ByteStrings(scenes),
         Parameter::Texts(columns.tags), Parameter::Texts(columns.numbers),
         Parameter::Texts(columns.bounds)});
  }

  std::vector<std::string> ids_, old_items_, old_attachments_;
  std::vector<const ItemWrite*> puts_;
  std::vector<std::string> attached_, thumbnails_, originals_, encoded_regions_;
};

// Does those of `writes` whose status is still good.
absl::Status WriteSome(Session& session, const Tables& tables, std::span<const ItemWrite> writes,
                       std::span<absl::Status> statuses, const Sketching& sketching) {
  std::vector<std::string> ids(writes.size());
  std::ranges::transform(writes, ids.begin(),
                         [](const ItemWrite& write) { return write.record.item.id; });
  WEFT_ASSIGN_OR_RETURN(const Bases bases, tables.LockForWriting(session));
  WEFT_RETURN_IF_ERROR(tables.LockItems(session, ids));
  WEFT_ASSIGN_OR_RETURN(
      const Rows stored,
      session.Query(
          fmt::format("SELECT id, version FROM {} WHERE id = ANY($1::bytea[])", tables.items()),
          {Parameter::ByteStrings(ids)}));
  absl::flat_hash_map<std::string_view, ItemVersion> versions;
  for (int row = 0; row < stored.size(); ++row)
    versions[stored.Bytes(row, 0)] = stored.Integer(row, 1);
  Batch batch;
  for (std::size_t i = 0; i < writes.size(); ++i) {
    if (versions[ids[i]] != writes[i].record.version) statuses[i].Update(ChangedMeanwhile(ids[i]));
    if (!statuses[i].ok()) continue;
    batch.Add(writes[i]);
    WEFT_RETURN_IF_ERROR(AddReceipt(session, writes[i].receipt));
  }
  return batch.Apply(session, tables, bases, sketching);
}

// One statement's values must stay under PostgreSQL's gigabyte, even as hexadecimal.
std::size_t HowManyFit(std::span<const ItemWrite> writes) {
  std::size_t count = 1;
  for (std::size_t bytes = writes[0].original.size();
       count < std::min(writes.size(), kWritesAtOnce); ++count) {
    bytes += writes[count].original.size();
    if (bytes > (64 << 20)) break;
  }
  return count;
}

}  // namespace

absl::Status CheckIdLength(std::string_view id) {
  if (id.size() <= kMaxIdBytes) return absl::OkStatus();
  return InvalidArgument("the id has {} bytes, and the limit on PostgreSQL is {}", id.size(),
                         kMaxIdBytes);
}

std::vector<absl::Status> WriteItems(Pool& pool, const Tables& tables,
                                     std::span<const ItemWrite> writes,
                                     const Sketching& sketching) {
  std::vector<absl::Status> statuses(writes.size());
  absl::flat_hash_set<std::string> seen;
  for (std::size_t i = 0; i < writes.size(); ++i) {
    const ItemRecord& record = writes[i].record;
    statuses[i] = seen.insert(record.item.id).second ? CheckIdLength(record.item.id)
                                                     : WrittenTwice(record.item.id);
  }
  for (std::size_t start = 0, count = 0; start < writes.size(); start += count) {
    count = HowManyFit(writes.subspan(start));
    const std::span<absl::Status> some = std::span(statuses).subspan(start, count);
    const absl::Status committed = pool.Transact([&](Session& session) {
      return WriteSome(session, tables, writes.subspan(start, count), some, sketching);
    });
    for (absl::Status& status : some) status.Update(committed);
    // One shard may have committed before another failed, and what is derived must not miss that.
    if (absl::IsUnavailable(committed)) LogUnknownChange(pool, tables);
  }
  return statuses;
}

}  // namespace weft::postgres
