// The embedded store.
#pragma once

#include <filesystem>
#include <memory>

#include "server/store/store.h"

namespace rocksdb {
class Env;
}

namespace weft {

struct RocksOptions {
  std::filesystem::path backups;  // Without it there are none.
  bool upkeep = true;             // Of indexes and of free space, in the background.
  rocksdb::Env* env = nullptr;    // For tests that bring their own file system.
};

// Opens or creates a store in `folder`, and loads every collection's index. One that is damaged,
// in use or of a newer format is refused, and left as it is.
absl::StatusOr<std::unique_ptr<Store>> OpenRocksStore(const std::filesystem::path& folder,
                                                      const RocksOptions& options = {});

}  // namespace weft
