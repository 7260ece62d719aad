// The embedded store.
#pragma once

#include <filesystem>
#include <memory>

#include "server/store/store.h"

namespace weft {

// Opens or creates a store in `folder`, and loads every collection's index.
absl::StatusOr<std::unique_ptr<Store>> OpenRocksStore(const std::filesystem::path& folder);

}  // namespace weft
