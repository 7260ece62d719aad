#include "server/store/index_loading.h"

#include <utility>

#include <oneapi/tbb/parallel_for.h>

namespace weft {

absl::Status Load(const ModelSpace& space, std::vector<ItemRecord> records, Index& index) {
  std::vector<Index::Change> changes(records.size());
  std::vector<absl::Status> statuses(records.size());
  tbb::parallel_for(std::size_t{0}, records.size(), [&](std::size_t i) {
    auto signature =
        records[i].version == kAbsent ? Signature() : space.FromParameters(records[i].parameters);
    statuses[i] = About(records[i].item.id, signature.status());
    if (signature.ok())
      changes[i] = {.item = std::move(records[i].item), .signature = *std::move(signature)};
  });
  for (const absl::Status& status : statuses) WEFT_RETURN_IF_ERROR(status);
  index.Apply(std::move(changes), 0);
  return absl::OkStatus();
}

absl::Status LoadAll(const ItemStore& items, Index& index) {
  for (std::string after;;) {
    WEFT_ASSIGN_OR_RETURN(std::vector<ItemRecord> records, items.List(after, kRecordsALoad, {}));
    if (records.empty()) return absl::OkStatus();
    after = records.back().item.id;
    WEFT_RETURN_IF_ERROR(Load(items.family().space(), std::move(records), index));
  }
}

}  // namespace weft
