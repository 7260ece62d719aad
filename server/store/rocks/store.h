// The embedded store.
#pragma once

#include <filesystem>
#include <memory>

#include "server/store/rocks/options.h"
#include "server/store/store.h"

namespace weft {

// Opens or creates a store in `folder`. One that is damaged,
// in use or of a newer format is refused, and left as it is.
absl::StatusOr<std::unique_ptr<Store>> OpenRocksStore(const std::filesystem::path& folder,
                                                      const RocksOptions& options = {});

}  // namespace weft
