// How the embedded store is opened.
#pragma once

#include <filesystem>

namespace rocksdb {
class Env;
}

namespace weft {

struct RocksOptions {
  std::filesystem::path backups;  // The folder for backups. Without it there are none.
  bool salvage = false;           // Opens a store whose log is damaged, with all that is intact.
  rocksdb::Env* env = nullptr;    // Tests bring their own file system.
};

}  // namespace weft
