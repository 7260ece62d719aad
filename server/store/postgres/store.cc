#include "server/store/postgres/store.h"

#include <map>
#include <mutex>
#include <set>
#include <utility>

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "server/periodic.h"
#include "server/store/codec.h"
#include "server/store/postgres/items.h"
#include "server/store/postgres/reconcile.h"
#include "server/store/postgres/refit.h"
#include "server/store/postgres/set_up.h"

namespace weft::postgres {
namespace {

class SharedStore : public Store {
 public:
  explicit SharedStore(std::shared_ptr<Pool> pool)
      : pool_(std::move(pool)),
        reconciler_(*pool_),
        upkeep_(RunPeriodically(std::chrono::milliseconds(500),
                                std::bind_front(&SharedStore::KeepUp, this))) {}

  absl::StatusOr<std::shared_ptr<ItemStore>> Create(const CollectionInfo& info,
                                                    const Receipt& receipt) override {
    WEFT_RETURN_IF_ERROR(SignatureFamily::Create(info.recipe).status());
    const std::string record = Encode(CollectionRecord{.info = info});
    std::int64_t generation = 0;
    const auto create = [&](Session& session) -> absl::Status {
      WEFT_ASSIGN_OR_RETURN(
          const Rows rows,
          session.Query(
              "INSERT INTO weft.collections (name, generation, record) OVERRIDING SYSTEM VALUE "
              "SELECT $1, weft.new_generation(), $2 WHERE NOT EXISTS (SELECT FROM weft.collections "
              "WHERE name = $1) ON CONFLICT DO NOTHING RETURNING generation",
              {Parameter::Bytes(info.name), Parameter::Bytes(record)}));
      if (rows.size() == 0) return NameIsTaken(info.name);
      generation = rows.Integer(0, 0);
      for (const char* step : {"CALL weft.create_items($1)", "CALL weft.label_parts($1)"})
        WEFT_RETURN_IF_ERROR(session.Run(step, {Parameter::Number(generation)}));
      return AddReceipt(session, receipt);
    };
    WEFT_RETURN_IF_ERROR(pool_->Transact(create));
    return ItemsOf(info.name, generation, record);
  }

  absl::StatusOr<std::shared_ptr<ItemStore>> Open(std::string_view name) const override {
    return Find(name);
  }

  absl::StatusOr<std::vector<std::string>> Names() const override {
    WEFT_ASSIGN_OR_RETURN(const Rows rows,
                          pool_->Query("SELECT name FROM weft.collections ORDER BY name"));
    std::vector<std::string> names(rows.size());
    for (int row = 0; row < rows.size(); ++row) names[row] = rows.Bytes(row, 0);
    return names;
  }

  absl::Status Drop(std::string_view name, const Receipt& receipt) override {
    const auto drop = [&](Session& session) -> absl::Status {
      WEFT_ASSIGN_OR_RETURN(const Rows rows,
                            session.Query("SELECT generation FROM weft.collections WHERE name = $1",
                                          {Parameter::Bytes(name)}));
      if (rows.size() == 0) return NoSuchCollection(name);
      const Tables tables(std::string(name), static_cast<int>(rows.Integer(0, 0)), nullptr);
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
    return FailedPrecondition(
        "this server keeps its collections in PostgreSQL; back up and restore the coordinator and "
        "each shard with pg_basebackup or pg_dump, or use `weft export`");
  }

 private:
  absl::StatusOr<std::shared_ptr<Items>> Find(std::string_view name) const {
    WEFT_ASSIGN_OR_RETURN(const auto found, Select("name = $1", {Parameter::Bytes(name)}));
    if (found.empty()) return NoSuchCollection(name);
    return found.front();
  }

  absl::StatusOr<std::vector<std::shared_ptr<Items>>> Select(
      const std::string& condition, const std::vector<Parameter>& parameters = {}) const {
    WEFT_ASSIGN_OR_RETURN(
        const Rows rows,
        pool_->Query("SELECT name, generation, record FROM weft.collections WHERE " + condition +
                         " ORDER BY name",
                     parameters));
    std::vector<std::shared_ptr<Items>> all;
    for (int row = 0; row < rows.size(); ++row) {
      const auto items = ItemsOf(rows.Bytes(row, 0), rows.Integer(row, 1), rows.Bytes(row, 2));
      // One that is damaged must not keep the others from their upkeep.
      if (items.ok()) all.push_back(*items);
      if (!items.ok() && rows.size() == 1) return items.status();
    }
    return all;
  }

  // The same object each time, as it holds the bases and the snapshot.
  absl::StatusOr<std::shared_ptr<Items>> ItemsOf(std::string_view name, std::int64_t generation,
                                                 std::string_view record) const {
    const std::scoped_lock lock(mutex_);
    if (const auto known = known_.find(generation); known != known_.end()) {
      WEFT_RETURN_IF_ERROR(known->second->Refresh(record));
      return known->second;
    }
    WEFT_ASSIGN_OR_RETURN(CollectionRecord stored, DecodeCollection(name, record));
    WEFT_ASSIGN_OR_RETURN(SignatureFamily family,
                          About(name, SignatureFamily::Create(stored.info.recipe)));
    return known_[generation] = std::make_shared<Items>(pool_, generation, std::move(stored.info),
                                                        std::move(family));
  }

  // Any replica may have dropped them.
  void ForgetTheDropped() {
    const absl::StatusOr<Rows> living = pool_->Query("SELECT generation FROM weft.collections");
    if (!living.ok()) return;
    std::set<std::int64_t> generations;
    for (int row = 0; row < living->size(); ++row) generations.insert(living->Integer(row, 0));
    const std::scoped_lock lock(mutex_);
    std::erase_if(known_, [&](const auto& known) { return !generations.contains(known.first); });
  }

  void PayRevisions() {
    std::unique_lock lock(mutex_);
    const auto known = known_;
    lock.unlock();
    for (const auto& [generation, items] : known) items->tables().PayRevision(*pool_);
  }

  void KeepUp(const std::stop_token& stop) {
    pool_->CheckWhetherWritesWork();
    reconciler_.RunIfDue();
    ForgetTheDropped();
    PayRevisions();
    // Readiness reports a database that is away.
    for (const auto& items : Select("next_basis <> 0 OR refit_at <= weft.revision(generation)")
                                 .value_or(std::vector<std::shared_ptr<Items>>())) {
      const absl::Status status = Refit(*pool_, items->tables(), stop);
      if (!status.ok() && !absl::IsUnavailable(status) && !absl::IsNotFound(status))
        spdlog::warn("the sketches of '{}' were not refitted: {}", items->tables().name(),
                     MessageOf(status));
    }
  }

  std::shared_ptr<Pool> pool_;
  Reconciler reconciler_;
  mutable std::mutex mutex_;
  mutable std::map<std::int64_t, std::shared_ptr<Items>> known_;  // By generation.
  std::jthread upkeep_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenStore(std::shared_ptr<Pool> pool) {
  WEFT_RETURN_IF_ERROR(pool->Transact(Migrate));
  return std::make_unique<SharedStore>(std::move(pool));
}

}  // namespace weft::postgres
