// weftd's command line.
#pragma once

#include <string>
#include <variant>

#include "base/limits.h"
#include "server/guard/access.h"

namespace weft {

struct Flags {
  // The flags, or the exit status if there is nothing more to do.
  static std::variant<Flags, int> Parse(int argc, char** argv);

  std::string data;
  bool salvage = false;
  std::string store;
  bool set_up = false;
  bool adopt = false;
  std::string adopt_like;
  std::string shards;  // With spaces between them.
  std::string listen = kDefaultAddress;
  std::string http = "127.0.0.1:8080";
  bool http_was_chosen = false;
  AccessOptions access;
  std::string backup_dir;
  double spool_gigabytes = 64;
  std::size_t inflight_megabytes = 1024;
  std::size_t queue = 512;
  std::string log_format = "text", log_level = "info";
};

}  // namespace weft
