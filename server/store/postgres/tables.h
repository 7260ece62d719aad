// One collection's tables, and the steps that transactions on them are made of.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "server/store/postgres/session.h"
#include "server/store/store.h"

namespace weft::postgres {

// Which sketch tables there are. 0 is none.
struct Bases {
  int current = 0, next = 0;
};

// It is immutable.
class Tables {
 public:
  // The first half of an advisory lock's key. The schema has 0.
  enum Lock : std::uint8_t { kWrites = 1, kRefit };

  Tables(std::string name, int generation) : name_(std::move(name)), generation_(generation) {}

  const std::string& name() const { return name_; }
  Parameter generation() const { return Parameter::Number(generation_); }
  // These names are made of numbers only, so they may be written into SQL.
  std::string items() const { return fmt::format("weft.items_{}", generation_); }
  std::string attachments() const { return fmt::format("weft.attachments_{}", generation_); }
  std::string sketches(int basis) const {
    return fmt::format("weft.sketches_{}_v{}", generation_, basis);
  }
  std::vector<std::string> AllOf(const Bases& bases) const;

  // Each is NOT_FOUND if the collection was dropped. Writers hold the lock together, and until
  // their transaction ends. The tables change only while it is held alone.
  absl::StatusOr<Bases> ReadBases(Session& session) const;
  absl::StatusOr<Bases> LockForWriting(Session& session, bool alone = false) const;

  std::int64_t LockKeyOf(std::string_view id) const;
  // Call it before a transaction first reads a shard, as it sees no later change there.
  absl::Status LockItems(Session& session, const std::vector<std::string>& ids) const;

  std::string SelectByIds() const {
    return fmt::format("SELECT id, record FROM {} WHERE id = ANY($1::bytea[])", items());
  }
  absl::StatusOr<std::vector<ItemRecord>> Read(Session& session,
                                               const std::vector<std::string>& ids) const;
  static absl::StatusOr<std::vector<ItemRecord>> RecordsOf(
      const absl::StatusOr<Rows>& ids_and_records);
  static absl::Status Delete(Session& session, const std::string& table,
                             const std::vector<std::string>& ids);
  // Its parts on the shards go at the next sweep.
  static absl::Status Drop(Session& session, const std::string& table);
  absl::Status InsertSketches(Session& session, int basis, std::span<const ItemWrite* const> writes,
                              const Sketching& sketching) const;
  // The result reads through `session`.
  StoredBasis BasisOf(Session& session, int number) const;

  // These two read and write weft.extras. A value that is missing is empty.
  absl::StatusOr<std::string> GetExtra(Session& session, const char* kind,
                                       std::string_view name) const;
  absl::Status PutExtra(Session& session, const char* kind, std::string_view name,
                        std::string_view value) const;

 private:
  std::string name_;
  int generation_;
};

// Does nothing if the receipt has no key.
absl::Status AddReceipt(Session& session, const Receipt& receipt);

// As pgvector reads it.
std::string VectorText(const StoredSketch& sketch);

}  // namespace weft::postgres
