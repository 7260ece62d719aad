// One collection's records in PostgreSQL.
#pragma once

#include <memory>

#include "server/store/postgres/tables.h"

namespace weft::postgres {

// It holds nothing but names, so any number of these may stand for one collection.
class Items : public ItemStore, public SketchTables {
 public:
  Items(std::shared_ptr<Pool> pool, Tables tables, bool keeps_originals)
      : pool_(std::move(pool)), tables_(std::move(tables)), keeps_originals_(keeps_originals) {}

  absl::StatusOr<std::vector<std::optional<ItemRecord>>> GetMany(
      std::span<const std::string> ids) const override;
  absl::StatusOr<std::string> GetAttachment(std::string_view id, Attachment which) const override;
  absl::StatusOr<std::vector<ItemRecord>> List(std::string_view after, std::size_t limit,
                                               const Filter& filter) const override;
  absl::StatusOr<std::vector<ItemWrite>> ListWhole(std::string_view after,
                                                   PageSize size) const override;
  absl::StatusOr<std::map<std::string, std::size_t>> CountLabels() const override;
  std::vector<absl::Status> Write(std::span<const ItemWrite> writes,
                                  const Sketching& sketching) override;
  absl::StatusOr<Changes> ChangesSince(const Revision& since) const override;
  absl::StatusOr<std::string> GetExtra(Extra kind, std::string_view name) const override;
  absl::StatusOr<std::map<std::string, std::string>> ListExtras(Extra kind, std::string_view after,
                                                                std::size_t limit) const override;
  absl::Status PutExtra(Extra kind, std::string_view name, std::string_view value) override;
  absl::StatusOr<std::shared_ptr<void>> LockScene(const std::string& id) override;
  absl::StatusOr<std::vector<std::string>> RemoveScene(std::string_view id,
                                                       const std::string& receipt_key) override;

  absl::Status Search(const std::function<absl::Status(SketchSearch&)>& search) const override;
  absl::Status Refit(const Sketching& sketching, const std::stop_token& stop) override;

 private:
  const std::shared_ptr<Pool> pool_;
  const Tables tables_;
  const bool keeps_originals_;
};

}  // namespace weft::postgres
