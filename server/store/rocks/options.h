// How the embedded store is opened.
#pragma once

#include <filesystem>

namespace rocksdb {
class Env;
}

namespace weft {

struct RocksOptions {
  std::filesystem::path backups;  // Without it there are none.
  bool salvage = false;           // Opens a store whose log is damaged, with all that is intact.
  bool upkeep = true;             // Of indexes and of free space, in the background.
  rocksdb::Env* env = nullptr;    // For tests that bring their own file system.
};

}  // namespace weft
