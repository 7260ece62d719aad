// One collection in PostgreSQL.
#pragma once

#include <memory>
#include <mutex>

#include "server/store/postgres/tables.h"

namespace weft::postgres {

class Items : public ItemStore, public CandidateSource {
 public:
  Items(std::shared_ptr<Pool> pool, int generation, CollectionInfo info, SignatureFamily family);

  const Tables& tables() const { return tables_; }
  // Takes in what another replica may have settled, from the collection's stored record.
  absl::Status Refresh(std::string_view record);

  CollectionInfo info() const override;
  SignatureFamily family() const override;
  absl::Status Settle(const Settlement& settlement) override;
  const CandidateSource& candidates() const override { return *this; }
  absl::StatusOr<std::size_t> Count() const override;
  absl::StatusOr<std::map<std::string, std::size_t>> CountLabels() const override;
  absl::StatusOr<std::vector<std::optional<ItemRecord>>> GetMany(
      std::span<const std::string> ids) const override;
  absl::StatusOr<std::string> GetAttachment(std::string_view id, Attachment which) const override;
  absl::StatusOr<std::vector<ItemRecord>> List(std::string_view after, std::size_t limit,
                                               const Filter& filter) const override;
  absl::StatusOr<std::vector<ItemWrite>> ListWhole(std::string_view after,
                                                   PageSize size) const override;
  std::vector<absl::Status> Write(std::vector<ItemWrite> writes) override;
  absl::StatusOr<std::optional<SceneRecord>> GetScene(std::string_view id) const override;
  absl::StatusOr<std::vector<SceneRecord>> ListScenes(std::string_view after,
                                                      std::size_t limit) const override;
  absl::StatusOr<std::shared_ptr<void>> LockScene(const std::string& id) override;
  absl::Status PutScene(const SceneRecord& scene) override;
  absl::StatusOr<std::size_t> RemoveScene(std::string_view id,
                                          const std::string& receipt_key) override;
  absl::StatusOr<std::string> GetDerived(std::string_view name) const override;
  absl::Status PutDerived(std::string_view name, std::string_view data) override;

  absl::StatusOr<SearchResult> Nearest(const Signature& query,
                                       const SearchOptions& options) const override;
  absl::StatusOr<IndexSnapshot> Snapshot() const override;

 private:
  absl::StatusOr<std::string> GetExtra(const char* kind, std::string_view name) const;
  absl::Status PutExtra(const char* kind, std::string_view name, std::string_view value);

  std::shared_ptr<Pool> pool_;

  mutable std::mutex info_mutex_;
  CollectionInfo info_;
  SignatureFamily family_;

  Tables tables_;

  mutable std::mutex snapshot_mutex_;  // Held while the items are read, so that they are read once.
  mutable std::optional<IndexSnapshot> snapshot_;
};

}  // namespace weft::postgres
