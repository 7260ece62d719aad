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
#include "server/store/postgres/refit.h"
#include "server/store/postgres/set_up.h"

namespace weft::postgres {
namespace {

class SharedStore : public Store {
 public:
  explicit SharedStore(std::shared_ptr<Pool> pool)
      : pool_(std::move(pool)),
        upkeep_(RunPeriodically(std::chrono::milliseconds(500),
                                std::bind_front(&SharedStore::KeepUp, this))) {}

  absl::StatusOr<std::shared_ptr<ItemStore>> Create(const CollectionInfo& info) override {
    WEFT_RETURN_IF_ERROR(SignatureFamily::Create(info.recipe).status());
    const std::string record = Encode(CollectionRecord{.info = info});
    std::int64_t generation = 0;
    const auto create = [&](Session& session) -> absl::Status {
      WEFT_ASSIGN_OR_RETURN(const Rows rows,
                            session.Query("INSERT INTO weft.collections (name, record) VALUES ($1, "
                                          "$2) ON CONFLICT DO NOTHING RETURNING generation",
                                          {Parameter::Bytes(info.name), Parameter::Bytes(record)}));
      if (rows.size() == 0) return NameIsTaken(info.name);
      generation = rows.Integer(0, 0);
      return session.Run("CALL weft.create_items($1)", {Parameter::Number(generation)});
    };
    WEFT_RETURN_IF_ERROR(pool_->Transact(create));
    return ItemsOf(info.name, generation, record);
  }

  absl::StatusOr<std::shared_ptr<ItemStore>> Open(std::string_view name) const override {
    return Find(name);
  }

  absl::StatusOr<std::vector<std::shared_ptr<ItemStore>>> List() const override {
    WEFT_ASSIGN_OR_RETURN(const auto all, Select("true"));
    return std::vector<std::shared_ptr<ItemStore>>(all.begin(), all.end());
  }

  absl::Status Drop(std::string_view name) override {
    WEFT_ASSIGN_OR_RETURN(const std::shared_ptr<Items> items, Find(name));
    const Tables& tables = items->tables();
    const auto drop = [&](Session& session) -> absl::Status {
      WEFT_ASSIGN_OR_RETURN(const Bases bases, tables.LockForWriting(session, true));
      WEFT_RETURN_IF_ERROR(
          session.Run(fmt::format("DROP TABLE {}", fmt::join(tables.AllOf(bases), ", "))));
      return session.Run("DELETE FROM weft.collections WHERE generation = $1",
                         {tables.generation()});
    };
    WEFT_RETURN_IF_ERROR(pool_->Transact(drop));
    // If a shard is away, the next sweep frees its space.
    pool_->Query("CALL weft.sweep()").IgnoreError();
    return absl::OkStatus();
  }

  absl::Status CheckHealth() const override {
    return pool_->Query("SELECT FROM weft.probe").status();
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
    std::vector<std::shared_ptr<Items>> all(rows.size());
    for (int row = 0; row < rows.size(); ++row) {
      WEFT_ASSIGN_OR_RETURN(all[row],
                            ItemsOf(rows.Bytes(row, 0), rows.Integer(row, 1), rows.Bytes(row, 2)));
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
  mutable std::mutex mutex_;
  mutable std::map<std::int64_t, std::shared_ptr<Items>> known_;  // By generation.
  std::jthread upkeep_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Store>> OpenStore(std::shared_ptr<Pool> pool) {
  WEFT_RETURN_IF_ERROR(pool->Transact(CheckFormat));
  return std::make_unique<SharedStore>(std::move(pool));
}

}  // namespace weft::postgres
