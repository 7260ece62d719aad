#include "server/collection/validate.h"

namespace weft {
namespace {

constexpr std::size_t kMaxNameBytes = 255, kMaxIdBytes = 4096, kMaxLabelBytes = 1024;
constexpr std::size_t kMaxMetadataKeys = 1024, kMaxMetadataBytes = 256 << 10;

absl::Status CheckText(std::string_view what, std::string_view text, std::size_t max_bytes) {
  if (text.size() > max_bytes) {
    return InvalidArgument("{} has {} bytes, and the limit is {}", what, text.size(), max_bytes);
  }
  if (text.contains('\0')) return InvalidArgument("{} contains a NUL character", what);
  return absl::OkStatus();
}

absl::Status CheckName(std::string_view what, std::string_view text, std::size_t max_bytes) {
  if (text.empty()) return InvalidArgument("{} is empty", what);
  return CheckText(what, text, max_bytes);
}

}  // namespace

absl::Status ValidateCollectionName(std::string_view name) {
  return CheckName("the collection's name", name, kMaxNameBytes);
}

absl::Status ValidateItem(const Item& item) {
  WEFT_RETURN_IF_ERROR(CheckName("the id", item.id, kMaxIdBytes));
  WEFT_RETURN_IF_ERROR(CheckText("the label", item.label, kMaxLabelBytes));
  if (item.metadata.size() > kMaxMetadataKeys) {
    return InvalidArgument("the metadata has {} keys, and the limit is {}", item.metadata.size(),
                           kMaxMetadataKeys);
  }
  std::string all;
  for (const auto& [key, value] : item.metadata) {
    WEFT_RETURN_IF_ERROR(CheckName("a metadata key", key, kMaxNameBytes));
    if (key == kLabelKey)
      return InvalidArgument("'label' cannot be a metadata key; set the label instead");
    all.append(key).append(value);
  }
  return CheckText("the metadata", all, kMaxMetadataBytes);
}

}  // namespace weft
