// Limits on the text that users store.
#pragma once

#include <string_view>

#include "base/status.h"
#include "core/search/item.h"

namespace weft {

absl::Status ValidateCollectionName(std::string_view name);
absl::Status ValidateItem(const Item& item);

}  // namespace weft
