#include "server/collection/items.h"

#include <utility>

#include "server/collection/corrections.h"
#include "server/collection/validate.h"

namespace weft {

absl::StatusOr<ItemRecord> GetItem(const ItemStore& items, std::string_view id) {
  WEFT_ASSIGN_OR_RETURN(std::optional<ItemRecord> record, items.Get(id));
  if (!record) return NotFound("collection '{}' has no item '{:.200}'", items.info().name, id);
  return *std::move(record);
}

absl::StatusOr<std::string> GetOriginal(const ItemStore& items, std::string_view id) {
  WEFT_ASSIGN_OR_RETURN(std::string original, items.GetAttachment(id, Attachment::kOriginal));
  if (!original.empty()) return original;
  WEFT_RETURN_IF_ERROR(GetItem(items, id).status());
  return FailedPrecondition(
      "the original of '{}' was not kept; only a collection created with --keep-originals keeps "
      "its files, and never a scene's",
      id);
}

absl::StatusOr<ItemRecord> UpdateItem(ItemStore& items, std::string_view id,
                                      const std::function<void(Item&)>& edit) {
  return RetryOnConflict([&]() -> absl::StatusOr<ItemRecord> {
    WEFT_ASSIGN_OR_RETURN(ItemRecord record, GetItem(items, id));
    Item corrected = record.item;
    edit(corrected);
    WEFT_RETURN_IF_ERROR(ValidateItem(corrected));
    Correct(corrected, record);
    WEFT_RETURN_IF_ERROR(
        items.Write({{.kind = ItemWrite::Kind::kPutKeepingAttachments, .record = record}}).front());
    return record;
  });
}

absl::Status DeleteItem(ItemStore& items, std::string_view id, const Receipt& receipt) {
  return RetryOnConflict([&]() -> absl::StatusOr<bool> {
           WEFT_ASSIGN_OR_RETURN(const ItemRecord record, GetItem(items, id));
           WEFT_RETURN_IF_ERROR(
               items
                   .Write(
                       {{.kind = ItemWrite::Kind::kRemove, .record = record, .receipt = receipt}})
                   .front());
           return true;
         })
      .status();
}

}  // namespace weft
