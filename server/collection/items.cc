#include "server/collection/items.h"

#include <utility>

#include "base/remedy.h"
#include "server/collection/corrections.h"
#include "server/collection/validate.h"

namespace weft {

absl::StatusOr<ItemRecord> GetItem(const Collection& collection, std::string_view id) {
  WEFT_ASSIGN_OR_RETURN(std::optional<ItemRecord> record, collection.Get(id));
  if (!record)
    return NotFound("collection '{}' has no item '{:.200}'", collection.info()->name, id);
  return *std::move(record);
}

absl::StatusOr<std::string> GetOriginal(const Collection& collection, std::string_view id) {
  WEFT_ASSIGN_OR_RETURN(std::string original,
                        collection.records().GetAttachment(id, Attachment::kOriginal));
  if (!original.empty()) return original;
  WEFT_RETURN_IF_ERROR(GetItem(collection, id).status());
  return Advise(FailedPrecondition("the original of '{}' was not kept, and a scene's never is", id),
                remedy::kKeepOriginals);
}

absl::StatusOr<ItemRecord> UpdateItem(Collection& collection, std::string_view id,
                                      const std::function<void(Item&)>& edit) {
  return RetryOnConflict([&]() -> absl::StatusOr<ItemRecord> {
    WEFT_ASSIGN_OR_RETURN(ItemRecord record, GetItem(collection, id));
    Item corrected = record.item;
    edit(corrected);
    WEFT_RETURN_IF_ERROR(ValidateItem(corrected));
    Correct(corrected, record);
    WEFT_RETURN_IF_ERROR(
        collection.Write({{.kind = ItemWrite::Kind::kPutKeepingAttachments, .record = record}})
            .front());
    return record;
  });
}

absl::Status DeleteItem(Collection& collection, std::string_view id, const Receipt& receipt) {
  return RetryOnConflict([&]() -> absl::StatusOr<bool> {
           WEFT_ASSIGN_OR_RETURN(const ItemRecord record, GetItem(collection, id));
           WEFT_RETURN_IF_ERROR(
               collection
                   .Write(
                       {{.kind = ItemWrite::Kind::kRemove, .record = record, .receipt = receipt}})
                   .front());
           return true;
         })
      .status();
}

}  // namespace weft
