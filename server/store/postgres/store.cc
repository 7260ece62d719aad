#include "server/store/postgres/store.h"

#include <utility>

#include "base/remedy.h"
#include "server/periodic.h"
#include "server/store/codec.h"
#include "server/store/postgres/items.h"
#include "server/store/postgres/reconcile.h"
#include "server/store/postgres/set_up.h"

namespace weft::postgres {
namespace {

class SharedStore : public Store {
 public:
  explicit SharedStore(std::shared_ptr<Pool> pool) : pool_(std::move(pool)), reconciler_(*pool_) {}

  void StartUpkeep() override {
    upkeep_ = RunPeriodically(std::chrono::milliseconds(500), [this](const std::stop_token&) {
      pool_->CheckWhetherWritesWork();
      pool_->RunWhatIsWaiting();
      reconciler_.RunIfDue();
    });
  }

  absl::Status Create(const CollectionInfo& info, const Receipt& receipt) override {
    const std::string record = Encode(CollectionRecord{.info = info});
    const auto create = [&](Session& session) -> absl::Status {
      WEFT_ASSIGN_OR_RETURN(
          const Rows rows,
          session.Query(
              "INSERT INTO weft.collections (name, generation, record) OVERRIDING SYSTEM VALUE "
              "SELECT $1, weft.new_generation(), $2 WHERE NOT EXISTS (SELECT FROM weft.collections "
              "WHERE name = $1) ON CONFLICT DO NOTHING RETURNING generation",
              {Parameter::Bytes(info.name), Parameter::Bytes(record)}));
      if (rows.size() == 0) return NameIsTaken(info.name);
      for (const char* step : {"CALL weft.create_items($1)", "CALL weft.label_parts($1)"})
        WEFT_RETURN_IF_ERROR(session.Run(step, {Parameter::Number(rows.Integer(0, 0))}));
      return AddReceipt(session, receipt);
    };
    return pool_->Transact(create);
  }

  absl::StatusOr<StoredCollection> Find(std::string_view name) const override {
    WEFT_ASSIGN_OR_RETURN(
        const Rows rows,
        pool_->Query("SELECT name, generation, record, 0 FROM weft.collections WHERE name = $1",
                     {Parameter::Bytes(name)}));
    if (rows.size() == 0) return NoSuchCollection(name);
    return CollectionOf(rows, 0);
  }

  absl::StatusOr<std::vector<StoredCollection>> List() const override {
    WEFT_ASSIGN_OR_RETURN(
        const Rows rows,
        pool_->Query("SELECT name, generation, record, (next_basis <> 0 OR refit_at <= "
                     "weft.revision(generation))::int FROM weft.collections ORDER BY name"));
    std::vector<StoredCollection> all(rows.size());
    for (int row = 0; row < rows.size(); ++row) all[row] = CollectionOf(rows, row);
    return all;
  }

  absl::StatusOr<CollectionInfo> Update(const StoredCollection& collection,
                                        const std::function<void(CollectionInfo&)>& edit) override {
    const Parameter generation = Parameter::Number(collection.generation);
    CollectionRecord record;
    const auto update = [&](Session& session) -> absl::Status {
      WEFT_ASSIGN_OR_RETURN(
          const Rows rows,
          session.Query(
              "SELECT record FROM weft.collections WHERE generation = $1 FOR NO KEY UPDATE",
              {generation}));
      if (rows.size() == 0) return NoSuchCollection(collection.name);
      WEFT_ASSIGN_OR_RETURN(record, DecodeCollection(collection.name, rows.Bytes(0, 0)));
      edit(record.info);
      WEFT_RETURN_IF_ERROR(
          session.Run("UPDATE weft.collections SET record = $2 WHERE generation = $1",
                      {generation, Parameter::Bytes(Encode(record))}));
      return session.Run("CALL weft.label_parts($1)", {generation});
    };
    WEFT_RETURN_IF_ERROR(pool_->Transact(update));
    return record.info;
  }

  absl::Status Drop(std::string_view name, const Receipt& receipt) override {
    const auto drop = [&](Session& session) -> absl::Status {
      WEFT_ASSIGN_OR_RETURN(const Rows rows,
                            session.Query("SELECT generation FROM weft.collections WHERE name = $1",
                                          {Parameter::Bytes(name)}));
      if (rows.size() == 0) return NoSuchCollection(name);
      const Tables tables(std::string(name), static_cast<int>(rows.Integer(0, 0)));
      WEFT_ASSIGN_OR_RETURN(const Bases bases, tables.LockForWriting(session, true));
      for (const std::string& table : tables.AllOf(bases))
        WEFT_RETURN_IF_ERROR(Tables::Drop(session, table));
      WEFT_RETURN_IF_ERROR(AddReceipt(session, receipt));
      return session.Run("DELETE FROM weft.collections WHERE generation = $1",
                         {tables.generation()});
    };
    WEFT_RETURN_IF_ERROR(pool_->Transact(drop));
    // If a shard is away, the next sweep frees its space.
    pool_->Query("CALL weft.sweep()").IgnoreError();
    return absl::OkStatus();
  }

  absl::StatusOr<std::optional<std::string>> FindReceipt(const std::string& key) const override {
    WEFT_ASSIGN_OR_RETURN(
        const Rows rows,
        pool_->Query("SELECT answer FROM weft.receipts WHERE key = $1", {Parameter::Bytes(key)}));
    return rows.size() == 0 ? std::nullopt : std::optional<std::string>(rows.Bytes(0, 0));
  }

  absl::StatusOr<std::vector<Trouble>> CheckHealth() const override {
    WEFT_RETURN_IF_ERROR(pool_->Query("SELECT FROM weft.probe").status());
    std::vector<Trouble> troubles;
    for (const std::optional<Trouble>& trouble : {pool_->trouble(), reconciler_.trouble()}) {
      if (trouble) troubles.push_back(*trouble);
    }
    return troubles;
  }

  absl::StatusOr<Backups*> backups() override {
    return Advise(
        FailedPrecondition("this server keeps its collections in PostgreSQL; back up and restore "
                           "the coordinator and each shard with pg_basebackup or pg_dump"),
        remedy::kExport);
  }

 private:
  // The row has the name, the generation, the record, and whether a refit is due.
  StoredCollection CollectionOf(const Rows& rows, int row) const {
    const std::string name(rows.Bytes(row, 0));
    const auto generation = static_cast<int>(rows.Integer(row, 1));
    absl::StatusOr<CollectionRecord> record = DecodeCollection(name, rows.Bytes(row, 2));
    const auto items = std::make_shared<Items>(pool_, Tables(name, generation),
                                               !record.ok() || record->info.keep_originals);
    using Info = absl::StatusOr<std::shared_ptr<const CollectionInfo>>;
    return {.name = name,
            .generation = static_cast<std::uint64_t>(generation),
            .info = record.ok()
                        ? Info(std::make_shared<const CollectionInfo>(std::move(record->info)))
                        : Info(record.status()),
            .items = items,
            .sketch_tables = items.get(),
            .refit_is_due = rows.Integer(row, 3) != 0};
  }

  const std::shared_ptr<Pool> pool_;
  Reconciler reconciler_;
  std::jthread upkeep_;  // It is last, so that it stops first.
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenStore(std::shared_ptr<Pool> pool) {
  WEFT_RETURN_IF_ERROR(pool->Transact(Migrate));
  return std::make_unique<SharedStore>(std::move(pool));
}

}  // namespace weft::postgres
